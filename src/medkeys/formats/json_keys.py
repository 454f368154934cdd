"""Other programs' JSON under the contract's keys: Crossref, OpenAlex, Europe PMC, CSL and their like."""

from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Any

from medkeys.formats.cleaning import year_in
from medkeys.formats.columns import NESTED_NAMES, OURS, Columns, find_all_fields, plain_name
from medkeys.formats.fields import cite
from medkeys.formats.originals import Original, text_of_cell

# Where a result keeps what came with its record. Its `publication_types` are the predicted ones.
OWN_FIELDS_KEY, GIVEN_TYPES_KEY = "fields", "record_publication_types"

_SCALARS = ("id", "pmid", "title", "abstract", "year", "journal", "indexing_method", "doi", "citation")
_LISTS = ("keywords", "mesh", "publication_types", "language", "authors")
_NUMBERS = ("volume", "issue", "pages", "first_page", "last_page")
_OF_RESULT = ("keyphrases", "mesh", "publication_types", "concepts", "models", "flags", GIVEN_TYPES_KEY)
_PATHS = [(name, name.split(".")) for name in NESTED_NAMES]


def under_our_keys(given: Mapping[str, Any], columns: Columns) -> tuple[dict[str, Any], Original | None]:
    """The record as the contract has it, and its other keys if there are any. Raises ValueError."""
    if "keyphrases" in given and "models" in given:
        fields, original = under_our_keys(_record_of_result(given), columns)
        return fields, replace(original or Original(format="JSON"), result=given)
    nested = {name: value for name, path in _PATHS if path[0] in given and (value := _at(given, path))}
    names, values = (*given, *nested), [*given.values(), *nested.values()]
    fields, used = dict[str, Any](), set[str]()
    for field, position, is_named in _sources(names, columns):
        value = _converted(field, names[position], values[position])
        # A key that we only guess at must not spoil the record.
        if not fields.get(field) and (is_named or _is_plain(value, field)):
            fields[field] = value
            used.add(names[position].partition(".")[0] if names[position] in nested else names[position])
    for field, name in columns.chosen().items():
        if field not in fields and not fields.keys() & {"title", "abstract"}:
            raise ValueError(f"it has no key `{name}`")
    if "volume" in fields and "citation" not in fields:
        journal, date, volume, issue, pages, *ends = (
            text_of_cell(fields.get(key)) for key in ("journal", "year", *_NUMBERS)
        )
        pages = pages or "-".join(filter(None, ends))
        fields["citation"] = cite(journal, str(year_in(date) or ""), volume, issue, pages)
    return fields, _original({key: value for key, value in given.items() if key not in used})


@lru_cache(maxsize=64)  # a file's records have the same keys
def _sources(names: tuple[str, ...], columns: Columns) -> list[tuple[str, int, bool]]:
    """Each field with the position of each key that may hold it, and whether that key is named for it."""
    positions = find_all_fields(names, columns)
    positions = {"abstract": positions.get("summary", [])} | positions
    return [
        (
            field,
            position,
            plain_name(names[position]) == plain_name(field) or bool(getattr(columns, field, None)),
        )
        for field in (*_SCALARS, *_LISTS, *_NUMBERS)
        for position in positions.get(field, ())
    ]


def _record_of_result(result: Mapping[str, Any]) -> dict[str, Any]:
    """What one of our results keeps of its record. Its headings must not pass for an indexer's."""
    record = {key: value for key, value in result.items() if key not in _OF_RESULT}
    types = result.get(GIVEN_TYPES_KEY) or result.get("publication_types")
    return record | {"publication_types": types} if _is_plain(types, "publication_types") else record


def _at(value: Any, path: list[str]) -> Any:
    """What lies at the end of a path of keys. A list on the way gives a list."""
    if isinstance(value, list) and path:
        return [found for each in value if isinstance(each, dict) and (found := _at(each, path))]
    if not path:
        return value
    return _at(value.get(path[0]), path[1:]) if isinstance(value, Mapping) else None


def _converted(field: str, name: str, value: Any) -> Any:
    """A value in the contract's shape, where it is in one that a provider is known to use."""
    if isinstance(value, dict):
        if plain_name(name) == "abstractinvertedindex":
            return _from_inverted_index(value)
        return str(value) if field == "year" else value if field in ("id", "title", "abstract") else None
    if not isinstance(value, list):
        return value
    if field in _SCALARS and all(isinstance(each, str) for each in value):
        return " ".join(value if field == "abstract" else value[:1])
    if not value or not all(isinstance(each, dict) for each in value):
        return value
    if field == "authors":
        return list(map(_author, value))
    if field == "mesh":
        return _openalex_headings(value) if "descriptor_ui" in value[0] else value
    return None if field in _LISTS else value  # such as OpenAlex's keywords, which are a model's


def _is_plain(value: Any, field: str) -> bool:
    if isinstance(value, list):
        return field in _LISTS and all(isinstance(each, str) for each in value)
    return isinstance(value, str) or (type(value) is int and field in ("pmid", "year", *_NUMBERS))


def _from_inverted_index(index: dict[str, Any]) -> str:
    """OpenAlex gives each word with its positions."""
    lists = ((word, places) for word, places in index.items() if isinstance(places, list))
    words = sorted((place, word) for word, places in lists for place in places if isinstance(place, int))
    return " ".join(word for _, word in words)


def _openalex_headings(pairs: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """OpenAlex repeats a descriptor for each of its qualifiers."""
    headings: dict[str, dict[str, Any]] = {}
    for pair in pairs:
        ui, major = str(pair.get("descriptor_ui")), bool(pair.get("is_major_topic"))
        heading = headings.setdefault(ui, {"ui": ui, "name": pair.get("descriptor_name"), "qualifiers": []})
        heading["major"] = heading.get("major") or major
        if name := pair.get("qualifier_name"):
            heading["qualifiers"].append({"ui": pair.get("qualifier_ui"), "name": name, "major": major})
    return list(headings.values())


def _author(name: dict[str, Any]) -> str:
    return ", ".join(str(name[key]) for key in ("family", "given", "literal", "name") if name.get(key))


def _original(others: dict[str, Any]) -> Original | None:
    if not others:
        return None
    if isinstance(others.get(OWN_FIELDS_KEY), dict):
        others |= others.pop(OWN_FIELDS_KEY)
    own, nested = [], []
    for key, value in others.items():
        items = value if isinstance(value, list | tuple) else [value]
        if key.startswith(OURS):
            continue
        if any(isinstance(item, dict | list) for item in items):
            nested.append(f"the nested key `{key[:40]}`")
        elif text := "; ".join(map(text_of_cell, items)):
            own.append((key, text.encode(errors="replace").decode()))
    return Original(format="JSON", own_fields=tuple(own), not_carried=tuple(nested))
