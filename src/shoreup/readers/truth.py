"""Yes and no, as people type them and as spreadsheets save them in their own languages."""

from shoreup.names import fold

_SPELLINGS = {
    True: "yes y true t 1 1.0 1,0 ✓ ✔ ✅ wahr vrai verdadero vero verdadeiro waar истина ja oui sí si sim",
    False: "no n false f 0 0.0 0,0 ✗ ✘ ❌ falsch faux falso onwaar ложь nein non não nee",
}
TRUTHS = {spelling: truth for truth, spellings in _SPELLINGS.items() for spelling in spellings.split()}


def truth_of(cell: str) -> bool | None:
    return TRUTHS.get(fold(cell).rstrip("!\ufe0f"))
