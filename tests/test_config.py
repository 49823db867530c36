import re
from pathlib import Path

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dastream.config import Config, MqttConfig, host_and_port, load_config, read_secret
from dastream.errors import DastreamError

ROOT = Path(__file__).parents[1]


@pytest.fixture
def load(tmp_path):
    def load(text):
        (tmp_path / "kiosk.toml").write_bytes(text if isinstance(text, bytes) else text.encode())
        return load_config(tmp_path / "kiosk.toml")

    return load


def test_the_defaults_listen_only_on_loopback_and_store_nothing():
    config = load_config(None)
    assert str(config.mqtt.address) == "mqtt://127.0.0.1:1883"
    assert {config.console.listen, config.metrics.listen, config.record.folder, config.profiles} == {None}


@pytest.mark.parametrize("name", ["kiosk", "two-microphones", "fleet"])
def test_a_sample_loads_with_and_without_its_commented_keys(name, load, monkeypatch):
    monkeypatch.setenv("CREDENTIALS_DIRECTORY", "/credentials")
    text = (ROOT / "configs" / f"{name}.toml").read_text()
    text = re.sub(r"# With two separate devices.*?\n\n", "", text, flags=re.S)
    assert load(text) != load(re.sub(r"^# (\w+ = )", r"\1", text, flags=re.M))


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ('modle = "x"', "unknown key 'modle': did you mean 'model'?"),
        ('Site = "x"', "did you mean 'site'?"),
        ("[mqtt]\nborker = 'x'", "unknown key 'mqtt.borker': did you mean 'broker'?"),
        ("[engine]\ndialog-idle = 3", "did you mean 'dialog_idle'?"),
        ("[[microphone]]", "did you mean 'microphones'?"),
        ("[[microphones]]\nspeaker = 'x'", "did you mean 'speakers'?"),
        ("[hermes]\naudi = false", "did you mean 'audio'?"),
        ("broker = 'mqtt://x'", "it belongs under [mqtt]"),
        ("[mqtt]\nmodel = 'x'", "it belongs above the first table"),
        ("[record]\nzzz = 1", "the keys here are folder, max_mb"),
        ("[microphones]\ndevice = 'x'", "write [[microphones]], with double brackets"),
        ("[engine]\nwait = '0,5'", "engine.wait: expected `float`, got `str`"),
        ("[engine]\nwait = -1", "engine.wait: expected `float` > 0"),
        ("[engine]\nwait = nan", "engine.wait: expected `float`"),
        ("site = 'a/b'", "'a/b' cannot name a site"),
        ("[mqtt]\nprefix = 'a/#'", "must be topic levels"),
        ("[mqtt]\nbroker = 'http://x'", "write the broker as mqtt://HOST:PORT"),
        ("[mqtt]\nbroker = 'mqtt://x'\nca_file = 'ca.pem'", "start mqtt.broker with mqtts://"),
        ("[[microphones]]\n[[microphones]]", "two channels at kiosk are both 'visitor'"),
        ("[fleet]\nworker = 'c'\nworkers = ['a', 'b']", "'c', is not in fleet.workers"),
        ("profiles = '$NO_SUCH_NAME/x'", "profiles: the environment has no NO_SUCH_NAME"),
        ("site = kiosk", "is not valid TOML: Invalid value (at line 1"),
        ("site = “hall”", "retype its no-break spaces and curly quotes"),
        ("a = " + "[" * 5000, "is not valid TOML"),
        ("#" * 2_000_000, "at most a million characters"),
        ("site = 'hall'".encode("utf-16"), "save it as UTF-8"),
    ],
    ids=lambda value: repr(value[:30]),
)
def test_a_mistake_is_named_on_one_line_with_its_file(load, text, complaint):
    with pytest.raises(DastreamError, match=r"^[^\n]*kiosk\.toml[^\n]*$") as raised:
        load(text)
    assert complaint in str(raised.value)


def test_a_file_saved_on_windows_reads_the_same(load):
    assert load('\ufeffsite = "hall"\r\n[engine]\r\nwait = "1"\r') == load('site = "hall"\nengine.wait = 1.0')


def test_paths_count_from_the_file_and_a_shipped_name_is_no_path(load, tmp_path, monkeypatch):
    monkeypatch.setenv("STATE_DIRECTORY", "/state")
    config = load('model = "mine.npz"\nprofiles = "learned"\nrecord.folder = "${STATE_DIRECTORY}/session"')
    assert (config.model, config.profiles) == (str(tmp_path / "mine.npz"), tmp_path / "learned")
    assert config.record.folder == Path("/state/session")
    assert load('model = "kiosk-cs"').model == "kiosk-cs"


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("broker.lan", "mqtt://broker.lan:1883"),
        ("MQTTS://broker.lan/", "mqtts://broker.lan:8883"),
        ("mqtt://[::1]:1884", "mqtt://[::1]:1884"),
        ("mqtt://ann:s3cret@broker.lan", "mqtt://broker.lan:1883"),
    ],
)
def test_a_broker_is_shown_in_full_but_for_its_credentials(url, shown):
    assert str(MqttConfig(broker=url).address) == shown


def test_a_bad_url_is_not_repeated_as_it_may_hold_a_password():
    with pytest.raises(DastreamError) as raised:
        MqttConfig(broker="mqtt://ann:s3cret@broker.lan:port")
    assert "s3cret" not in str(raised.value)


def test_a_secret_loses_its_line_ending_and_nothing_else(tmp_path):
    (tmp_path / "password").write_bytes(b" open sesame \r\n")
    assert read_secret(tmp_path / "password") == " open sesame "


def test_a_bare_port_listens_on_loopback():
    assert host_and_port("8080") == host_and_port(":8080") == ("127.0.0.1", 8080)
    with pytest.raises(DastreamError, match="HOST:PORT"):
        host_and_port("localhost")


def keys(kind, table=""):
    for field in msgspec.inspect.type_info(kind).fields:
        if isinstance(field.type, msgspec.inspect.StructType):
            yield from keys(field.type.cls, f"{field.name}.")
        else:
            yield table + field.name


@given(
    key=st.sampled_from(list(keys(Config))),
    value=st.sampled_from(
        ["''", "'x'", "'\\\\'", "-1", "1e99", "inf", "true", "[]", "[1]", "['']", "[{}]", "{}", "2020-01-01"]
    ),
)
def test_any_value_for_any_key_loads_or_is_refused_in_one_line(tmp_path_factory, key, value):
    path = tmp_path_factory.mktemp("config") / "kiosk.toml"
    path.write_text(f"{key} = {value}")
    try:
        assert isinstance(load_config(path), Config)
    except DastreamError as error:
        assert "\n" not in str(error)


def test_the_manual_lists_every_key():
    manual = (ROOT / "docs" / "configuration.md").read_text()
    assert [
        key for key in keys(Config) if not re.search(rf"[`\[]{key.rpartition('.')[2]}[`\]]", manual)
    ] == []
