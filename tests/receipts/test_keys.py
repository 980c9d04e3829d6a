import json
import os
import stat
from concurrent.futures import ThreadPoolExecutor

import pytest
from cryptography.hazmat.primitives import serialization as forms
from cryptography.hazmat.primitives.asymmetric import ec, ed25519

from sayso.config import home, private_folder
from sayso.errors import SaysoError
from sayso.receipts import keys


def pem(key=None, form=forms.PrivateFormat.PKCS8, encryption=None):
    key = key or ed25519.Ed25519PrivateKey.generate()
    return key.private_bytes(forms.Encoding.PEM, form, encryption or forms.NoEncryption()).decode()


def test_racing_first_uses_make_one_private_key():
    with ThreadPoolExecutor(8) as pool:
        assert len({key.keyid for key in pool.map(keys.signing_key, [None] * 8)}) == 1
    assert os.listdir(home() / "keys") == ["signing.pem"]
    assert os.name != "posix" or stat.S_IMODE(keys.machine_key_path().stat().st_mode) == 0o600


def test_a_given_key_is_read_however_it_was_saved(tmp_path, monkeypatch):
    private = ed25519.Ed25519PrivateKey.generate()
    expected, text, file = keys.SigningKey(private).keyid, pem(private), tmp_path / "ci.pem"
    for content in (text, "\ufeff" + text.replace("\n", "\r\n"), pem(private, forms.PrivateFormat.OpenSSH)):
        file.write_bytes(content.encode())
        assert keys.signing_key(file).keyid == expected
    for value in (text, text.replace("\n", "\\n"), str(file)):
        monkeypatch.setenv("SAYSO_SIGNING_KEY", value)
        assert keys.signing_key().keyid == expected
    assert not home().exists()


@pytest.mark.parametrize(
    "value",
    [
        pem(ec.generate_private_key(ec.SECP256R1())),
        pem(encryption=forms.BestAvailableEncryption(b"phrase")),
        pem().splitlines()[1],
    ],
    ids=["another curve", "passphrase", "no markers"],
)
def test_an_unusable_key_is_refused_without_being_repeated(monkeypatch, value):
    monkeypatch.setenv("SAYSO_SIGNING_KEY", value)
    with pytest.raises(SaysoError, match="SAYSO_SIGNING_KEY") as error:
        keys.signing_key()
    assert not any(line in str(error.value) for line in value.splitlines())


def test_a_damaged_key_is_replaced_only_on_request():
    (private_folder("keys") / "signing.pem").write_text("damaged")
    with pytest.raises(SaysoError, match="sayso key new"):
        keys.signing_key()
    key, old = keys.new_key()
    assert (keys.signing_key().keyid, old) == (key.keyid, None)


@pytest.mark.parametrize("link", ["keys", "keys/signing.pem"])
def test_nothing_is_read_or_written_through_a_symlink(tmp_path, link):
    (home() / link).parent.mkdir(parents=True)
    (home() / link).symlink_to(tmp_path if link == "keys" else tmp_path / "target")
    for use in (keys.signing_key, keys.new_key):
        with pytest.raises(SaysoError, match="symlink"):
            use()
    assert os.listdir(tmp_path) == []


def test_a_folder_in_the_keys_place_is_refused():
    private_folder("keys", "signing.pem")
    with pytest.raises(SaysoError, match="not a regular file"):
        keys.signing_key()


def test_keys_that_git_tracks_neither_sign_nor_count(repo, git, monkeypatch):
    monkeypatch.setenv("SAYSO_HOME", str(repo / ".sayso"))
    keys.signing_key()
    keys.new_key()
    assert len(keys.known_keys()) == 2
    git(repo, "add", "-A")
    assert keys.known_keys() == {}
    for file in (None, keys.machine_key_path()):
        with pytest.raises(SaysoError, match="git rm"):
            keys.signing_key(file)


def test_the_home_may_be_a_symlink_unless_the_repository_planted_it(repo, git, tmp_path, monkeypatch):
    (tmp_path / "elsewhere").mkdir()
    (repo / ".sayso").symlink_to(tmp_path / "elsewhere")
    monkeypatch.setenv("SAYSO_HOME", str(repo / ".sayso"))
    keys.signing_key()
    git(repo, "add", "-A")
    with pytest.raises(SaysoError, match="git tracks"):
        keys.signing_key()


def test_the_key_command_exports_rotates_and_untrusts(sayso, tmp_path):
    first = keys.signing_key()
    sayso("key", "export", "--out", "first.pub")
    assert (tmp_path / "first.pub").read_text() == first.public_pem
    assert first.keyid[:16] in sayso("key", "new").stdout
    shown = json.loads(sayso("key", "--json").stdout)
    assert shown["keyid"] != first.keyid
    assert shown["trusted"] == [first.keyid]
    assert sayso("key", "untrust", first.keyid[:8].upper()).returncode == 0
    assert keys.trusted_keys() == {}
    assert sayso("key", "trust", "first.pub").returncode == 0
    assert list(keys.trusted_keys()) == [first.public]
