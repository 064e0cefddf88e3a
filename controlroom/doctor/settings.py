"""Settings files that Claude Code cannot use at all."""

from collections.abc import Iterator

from controlroom.doctor.findings import Finding
from controlroom.doctor.survey import Survey

KINDS: dict[type, str] = {
    dict: "an object",
    list: "a list",
    str: "text",
    bool: "true or false",
    int: "a number",
    float: "a number",
    type(None): "null",
}

# A wrong type in one of these makes the CLI drop the file, like a syntax error.
_TYPES: dict[tuple[str, ...], type] = {
    ("env",): dict,
    ("model",): str,
    ("statusLine",): dict,
    ("claudeMdExcludes",): list,
    ("permissions",): dict,
    ("permissions", "allow"): list,
    ("permissions", "ask"): list,
    ("permissions", "deny"): list,
}


def check(survey: Survey) -> Iterator[Finding]:
    for layer, _ in survey.settings:
        if layer.unchecked:
            message = "These settings are not UTF-8 text, so they were not checked"
            yield Finding("settings_invalid", "info", layer.path, message, "Save the file as UTF-8")
            continue
        faults = [layer.unreadable] if layer.unreadable else []
        for keys, kind in _TYPES.items():
            if (value := layer.get(*keys)) is not None and not isinstance(value, kind):
                faults.append(f"{'.'.join(keys)} must be {KINDS[kind]}, not {KINDS[type(value)]}")
        for fault in faults:
            message = f"Claude Code cannot use these settings: {fault}"
            fix = "Correct that. Until then, none of the hooks, permissions or variables here apply"
            yield Finding("settings_invalid", "error", survey.file_of(layer), message, fix)
