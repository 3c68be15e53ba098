import re
from importlib.resources import files

import pytest

from dq_platform.errors import SettingsError
from dq_platform.settings import load_settings


def load(tmp_path, content):
    (tmp_path / "s.yaml").write_bytes(content.encode() if isinstance(content, str) else content)
    return load_settings(tmp_path / "s.yaml")


@pytest.mark.parametrize(
    ("text", "sentence"),
    [
        ("sources: {adf_log: {path: a}}", "sources.adf_log is not a setting; did you mean adf_logs?"),
        ("sources: {adf_logs: adf}", "sources.adf_logs must hold keys and values"),
        ("estate: [{match: {name: a}}, {owner: x}]", "estate[1].match is missing."),
        ("estate: {match: {name: a}, severity: huge}", "estate.severity should be 'Low', 'Medium', 'High' or"),
        ("time_zone: Berlin", "time_zone must be a time zone such as Europe/Berlin."),
        ("schedule: {cycle_minutes: 7}", "schedule.cycle_minutes must divide an hour"),
        ("registry: a\nregistry: b", "line 2, is not valid YAML: the key registry is given twice."),
        ("sources:\n\tadf_logs: a", "line 2, is not valid YAML"),
        ("sources: {adf_logs: {account_url: 'https://a'}}", "sources.adf_logs needs exactly one of key_env, sas_env,"),
        ("sources: {adf_logs: {account_url: 'https://a?sig=1'}}", "account_url must start with https://, and hold no"),
        ("warehouse: {engine: databricks}", "warehouse.workspace is missing."),
        ("alerts: {heartbeat_env: 'https://a/secret'}", "alerts.heartbeat_env must be the name of an environment"),
        ("sources:\n\tadf_logs: a", "indent with spaces, not tabs."),
        ("registry: a\nRegistry: b", "the key registry is given twice."),
        (r'registry: "data\rules.csv"', "write a path with backslashes in single quotes."),
        (r'registry: "data\quality.csv"', "write a path with backslashes in single quotes."),
        (r"warehouse: {path: 'C:\lake'}", "warehouse.path names a Windows drive or share"),
        ("warehouse: {path: 'abfss://a@b/lake'}", "warehouse.path must be a path on this machine, not a URL."),
        ("registry: ~nobody_at_all/a", "registry names the home of an unknown user."),
        ("registry: !ENV RULES", "line 1, has a value that starts with !"),
        ("alerts: {mute: {dataset: *_quarantine}}", "put a pattern that starts with * in quotes."),
        ("alerts: {sla_minutes: {low: inf}}", "alerts.sla_minutes.low should be a finite number."),
        ("estate: &a [*a]", "nested more than 20 levels deep, or holds itself."),
        ("- a", "the file must hold keys and values"),
    ],
)
def test_a_mistake_gets_one_sentence_that_names_the_key(tmp_path, text, sentence):
    with pytest.raises(SettingsError, match=re.escape(sentence)):
        load(tmp_path, text)


def test_paths_are_relative_to_the_file_and_a_source_may_be_a_list(tmp_path):
    settings = load(tmp_path, "sources: {adf_logs: [{path: a}, {path: /b}], event_logs: {path: c}}")

    assert [str(folder.path) for folder in settings.sources.adf_logs] == [f"{tmp_path}/a", "/b"]
    assert settings.warehouse.path == tmp_path / "lake"


def test_names_and_ids_stay_as_typed(tmp_path):
    [entry] = load(tmp_path, "estate: [{match: {workspace: 0123}, environment: no}]").estate

    assert (entry.match.workspace, entry.environment) == ("0123", "no")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_saved_on_windows_reads_the_same(tmp_path, encoding):
    settings = load(tmp_path, "registry: Qualität.csv\r\n".encode(encoding))

    assert settings.registry == tmp_path / "Qualität.csv"


def test_each_commented_example_in_the_template_is_valid(tmp_path):
    template = files("dq_platform.settings").joinpath("template.yaml").read_text()

    uncommented = re.sub(r"(?m)^( *)# (?=[ a-z])", r"\1", template)

    settings = load(tmp_path, re.sub(r"(?m)^  \w+: \{path: .*", "", uncommented))

    assert settings.sources.event_logs[0].workspace == settings.sources.system_tables[0].workspace
    assert len(settings.estate) == 4


@pytest.mark.parametrize(
    "text",
    [
        "Sources: {ADF-Logs: {Path: logs/adf}}\nWAREHOUSE: {Engine: Embedded}",
        "sources:\n  adf_logs:\n    path:\tlogs/adf\t# a tab\nregistry: NULL",
        "sources: {adf_logs: {path: '.\\logs\\adf\\'}}",
        "sources:\n\u00a0 adf_logs:\u00a0{path: logs/adf}",
        "sources: {adf_logs: {<<: [{path: logs/adf}, {path: other}]}}",
        "sources: {adf_logs: {path: logs/adf, <<: {path: other}}}",
    ],
)
def test_everyday_spellings_read_the_same(tmp_path, text):
    assert load(tmp_path, text) == load(tmp_path, "sources: {adf_logs: {path: logs/adf}}")


def test_a_tag_that_is_spelt_like_a_setting_stays_as_typed(tmp_path):
    place = "{workspace: {host: 'https://a', profile: p}, via: API, pipelines: {tags: {Owner: x}}}"

    assert load(tmp_path, f"sources: {{event_logs: {place}}}").sources.event_logs[0].pipelines.tags == {"Owner": "x"}
