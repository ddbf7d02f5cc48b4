"""How files spell a missing value, true and false."""

#: Stand for no value among numbers, dates and points. In text they are text: NA is Namibia.
NO_VALUE = frozenset(
    spelling
    for word in ("", "-", "–", "—", "NA", "N/A", "#N/A", "NaN", "Null", "None", "\\N")
    for spelling in (word, word.lower(), word.upper())
)
BOOLEANS = {"true": True, "false": False}
LOOSE_BOOLEANS = {
    **dict.fromkeys(("true", "t", "yes", "y", "1"), True),
    **dict.fromkeys(("false", "f", "no", "n", "0"), False),
}
