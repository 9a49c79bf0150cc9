"""Time the smallest calls from C on tfc and on TensorFlow's own library, turn by turn."""

from __future__ import annotations

from programs import compiled_for_both, printed_numbers

CALLS = {"eager": "Eager 2 x 2 MatMul", "session": "Session run of one node"}
ROUNDS = 3


def main() -> None:
    programs = compiled_for_both("overhead")
    print("| Call | libtensorflow, ns | tfc, ns | Lead |\n| --- | --- | --- | --- |")
    for argument, title in CALLS.items():
        rounds = [[printed_numbers(program, [argument])[0] for program in programs] for _ in range(ROUNDS)]
        ours, theirs = map(min, zip(*rounds, strict=True))
        print(f"| {title} | {theirs:.0f} | {ours:.0f} | {theirs / ours:.1f}x |", flush=True)


if __name__ == "__main__":
    main()
