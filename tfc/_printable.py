"""Text in which a model's names cannot act as a terminal's control codes."""


def printable(text: str) -> str:
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)
