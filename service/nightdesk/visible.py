"""Text for a person to decide on."""


def visible(text: str) -> str:
    """With control characters spelt out, so that what a person approves is what is there."""
    return "".join(sign if sign.isprintable() or sign == "\n" else ascii(sign)[1:-1] for sign in text)
