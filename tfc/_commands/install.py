"""`tfc install`: put tfc under a prefix, replacing nothing but an earlier tfc."""

import hashlib
import json
import os
from pathlib import Path

from tfc._commands.install_layout import FRAMEWORK_FOLDER, Entry, Link, layout

# A JSON object that maps each installed path to its fingerprint. Names alone would not do, since libtensorflow may have
# been unpacked over tfc.
_RECORD = Path("share/tfc/installed.json")


def _fingerprint(entry: Entry) -> str:
    return f"link:{entry.target}" if isinstance(entry, Link) else f"sha256:{hashlib.sha256(entry).hexdigest()}"


def _fingerprint_on_disk(path: Path) -> str | None:
    if path.is_symlink():
        return _fingerprint(Link(str(path.readlink())))
    return _fingerprint(path.read_bytes()) if path.is_file() else None


def _unchanged_since_installed(prefix: Path) -> set[Path]:
    """The files of an earlier tfc. A damaged record vouches for none."""
    try:
        record = {Path(name): value for name, value in json.loads((prefix / _RECORD).read_bytes()).items()}
    except (FileNotFoundError, ValueError, AttributeError):
        return set()
    inside = [path for path in record if not path.is_absolute() and ".." not in path.parts]
    return {path for path in inside if record[path] and _fingerprint_on_disk(prefix / path) == record[path]}


def _check_writable(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        raise ValueError(f"{path} is a folder, where tfc needs a file")
    existing = next(folder for folder in path.parents if os.path.lexists(folder))
    if not existing.is_dir():
        raise ValueError(f"{existing} is not a folder")
    if not os.access(existing, os.W_OK | os.X_OK):
        raise ValueError(f"no permission to write in {existing}")


def _refuse_foreign_files(prefix: Path, entries: dict[Path, Entry], earlier: set[Path]) -> None:
    taken = [path for path in entries if path not in earlier and os.path.lexists(prefix / path)]
    foreign = [path for path in taken if _fingerprint_on_disk(prefix / path) != _fingerprint(entries[path])]
    if foreign:
        others = f" and {len(foreign) - 1} more" * (len(foreign) > 1)
        raise ValueError(
            f"this would overwrite {prefix / foreign[0]}{others}, which tfc did not install; "
            "choose another prefix, or give --force"
        )


def _write(prefix: Path, entries: dict[Path, Entry]) -> None:
    """Writes all before it replaces any, and replaces by renaming, so that a running program keeps its library."""
    staged = {}
    try:
        for path, entry in entries.items():
            staged[prefix / path] = new = prefix / path.with_name(f".{path.name}.tfc-new")
            new.parent.mkdir(parents=True, exist_ok=True)
            new.unlink(missing_ok=True)
            if isinstance(entry, Link):
                new.symlink_to(entry.target)
            else:
                new.touch(0o755 if ".so" in path.suffixes else 0o644)
                new.write_bytes(entry)
        for target, new in staged.items():
            new.replace(target)
    finally:
        for new in staged.values():
            new.unlink(missing_ok=True)


def install(prefix: Path, *, framework_names: bool, force: bool) -> None:
    prefix = prefix.absolute()
    _check_writable(prefix / _RECORD)
    earlier = _unchanged_since_installed(prefix)
    framework_names |= any(path.parent == FRAMEWORK_FOLDER for path in earlier)  # Programs may rely on them by now.
    entries = layout(framework_names=framework_names)
    for path in entries:
        _check_writable(prefix / path)
    if not force:
        _refuse_foreign_files(prefix, entries, earlier)

    record = {str(path): _fingerprint(entry) for path, entry in entries.items()}
    _write(prefix, entries | {_RECORD: json.dumps(record, indent=2).encode() + b"\n"})
    for path in earlier - entries.keys():
        (prefix / path).unlink()

    print(f"installed tfc in {prefix}")
    print(f"for programs linked against libtensorflow: LD_LIBRARY_PATH={prefix / 'lib'}")
    if framework_names:
        print(f"for those that need its _framework or _cc file: LD_LIBRARY_PATH={prefix / FRAMEWORK_FOLDER}")
    for other in sorted(set(prefix.glob("lib/libtensorflow*.so*")) - {prefix / path for path in entries}):
        print(f"note: {other} is not tfc's; move it away, or ldconfig and the loader may still choose it")
