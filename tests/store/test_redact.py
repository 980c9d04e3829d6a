import json
from pathlib import Path

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sayso.model import events as e
from sayso.model.findings import Excerpt, Finding, Kind, Published, State, Verdict
from sayso.store.redact import OUTPUT_LIMIT, REDACTED, clean_event, redact, redact_value

# Made up, and put together here so that no scanner takes this file for a leak.
BODY = "q7Zx4Kp9Lm2Vb8Nc5Rt1Wy6Hd3Jf0Gs7Ue4Ia9Oz"
PREFIXES = """sk- sk-proj- sk-ant-api03- sk_live_ rk_test_ whsec_ ghp_ gho_ github_pat_ glpat- npm_ hf_ AIza
GOCSPX- xoxb-1234- xapp-1- tskey-auth- tk_ gsk_ pypi-AgE"""
SHAPED = [
    *(prefix + BODY for prefix in PREFIXES.split()),
    "AKIA" + BODY[:16].upper(),
    "AGE-SECRET-KEY-1" + BODY.upper(),
    f"eyJ{BODY}.eyJ{BODY}.{BODY}",
]
PEM_LINES = [(BODY * 2)[shift : shift + 64] for shift in range(3)] + ["Zm9vYg=="]
BEGIN, END = (f"-----{word} RSA PRIVATE KEY-----" for word in ("BEGIN", "END"))

# The secret stands between « and ».
SECRETS = r"""
export DB_PASSWORD=«hunter» && pytest
PGPASSWORD=«a.b» psql
TOKEN=«abc123»;pytest -q
MY_KEY=«plain» SMTP_PASS=«p&ss,word» DB_PWD=«x9!y» GH_PAT=«abcd» APP_SECRET='«two words»'
GOOGLE_CREDENTIALS=«abcd» SENTRY_DSN=«https://k@host/1» BW_SESSION="«YWJj==»"
SECRET_KEY_BASE=«abcdef» API_KEY_2=«abcdef»
AWS_SECRET_ACCESS_KEY=«/Jalr7XUtnFEMI/K7MDENG/bPxRfiCY»
PASSWORD=«123456»
PASSWORD=«Pass(w0rd)» run
password:«hunter2»
api_key: «supersecret»
https://x-access-token:«abc123»@example.com/a.git
HASH_SECRET='«$2b$10$abcdef»'
pwd=«abc123»;server=db
password: «hunter2»
  password: «swordfish»
password: «correct.horse.battery»
password: «MySecretPass»
password: «pässw0rd»
api_key: «planted-value»
the password: «hunter2» was refused
**Token:** `«a1b2c3d4e5»`
API key: «a1b2c3d4e5»
password = «swordfish»
aws_secret_access_key      = «wJalrXUtnFEMI9K7MDENG»
password = "«say \"hi\" now»"
password: str = "«hunter»"
apiKey := "«abcdef»"
'secret' => '«abcdef»'
os.environ["API_TOKEN"] = "«abcdef»"
{"password":"«basic stuff»","user":"ann"}
{\"client_secret\": \"«abc def»\", \"n\": 1}
{"stripe_key": "«a1B2c3D4e5F6»"}
connect(password="«abc»", token=token)
curl 'https://host/a?access_token=«abcdef»&page=2'
//registry.example/:_authToken=«abcdef»
curl -H "Authorization: Bearer «abcdef»" host
Authorization: Basic «dXNlcjpwYXNz»
{"Authorization": "token «abcdef»"}
Authorization: «a1b2c3d4»
curl -H "X-Api-Key:«a1b2c3d4e5»" host
sent Bearer «a1b2c3d4e5f6g7» to it
use Token «9944b09199c62bcf9418»
tool --password «swordfish» deploy
tool --db-password=«abc» --api-key «abcdef» --token '«a b»'
["tool", "--token", "«abcdef»"]
sshpass -p «hunter» ssh -p 22 host
sshpass -p'«a b»' ssh host
mysql -u root -p«hunter» shop
docker login -u ann -p «hunter» registry
redis-cli -a «hunter» ping
curl -u ann:«hunter» https://host
postgres://ann:«p@ss:w0rd»@db:5432/shop
redis://:«hunter»@db
https://hooks.slack.com/services/«T000/B000/abcdefabcdef»
https://discord.com/api/webhooks/«1234/abc-def»
https://api.telegram.org/bot123456789:«AAq7Zx4Kp9Lm2Vb8Nc5Rt1Wy6Hd3Jf0Gs7U»/getMe
""".strip().splitlines()

HARMLESS = r"""
token = get_token()
token = new_token
self.token = token
self.password = password
password = user_password
password = args.password
token = resp.value
api_key = os.environ["API_KEY"]
API_KEY=config.API_KEY
const token = await fetchToken();
connect(token=token, password=pw)
max_tokens=100
token = other
API_KEY=getenv("API_KEY")
Token: refreshed
✓ refreshes the token: 1234ms
pkg/auth/token: 85.3%
"input_tokens": 123456
password: str
password: SecretStr
token: Optional[str] = None
token: Token
  apiKey: string;
secret: Uint8Array,
token: &str
if token == "abc":
sort_key="created_at", primary_key=True, cache_key = "users"
first_pass = True
test_token ... ok
test_token: xfail
tests/test_auth.py::test_token PASSED
test auth::token::tests::expires ... ok
test_reset_password: FAILED
--- PASS: TestToken (0.00s)
Tests pass: 1234 of 1234
TESTS_PASS=12
src/token:12:14: error
TOKEN=$GITHUB_TOKEN PASSWORD="${DB_PASSWORD}" SECRET=$(cat file) API_KEY=%KEY%
token: ${{ secrets.TOKEN }}
password: "{{ vault_password }}"
API_KEY=<your key> OTHER_KEY="<key>" A_KEY=sk-... B_KEY=*** C_KEY=
f"Authorization: Bearer {token}"
SSH_KEY=~/.ssh/id_ed25519 TLS_KEY=/etc/ssl/site.key GOOGLE_CREDENTIALS=keys/app.json PWD=/home/ann
password = input("Password: ") or read("x")
I added token tracking and basic validation for Bearer authentication.
It uses basic error-handling and token refresh/rotation.
Fixed the token: it expired too early.
Password: required
- Token: refreshed on every call
Added --token support and the --password flag.
  --password PASSWORD   the password
docker login --password-stdin
mysql -u root -p shop
mkdir -p build && ssh -p 2222 host && git add -p && docker run -p 80:80 -u 1000:1000 app
https://example.com:8080/a@b postgres://ann:$PASSWORD@db git@example.com:a/b.git
task-management-system-overview disk-usageReportingComponent sk-learn npm_config_registry hf_hub_download
commit 3f786850e387550fdab836ed7e6dc881de23001b
if pem.startswith("-----BEGIN PRIVATE KEY-----") and pem.endswith("-----END PRIVATE KEY-----"):
""".strip().splitlines()


def listed(name):
    lines = (Path(__file__).parent / name).read_text(encoding="utf-8").splitlines()
    is_case = (line for line in lines[1:] if line and not (line.startswith("# ") and line[2].isupper()))
    return [line.replace("⏎", "\n") for line in is_case]


SECRETS += listed("secrets.txt")
HARMLESS += listed("look_alikes.txt")


def plain(case):
    return case.replace("«", "").replace("»", "")


@pytest.mark.parametrize("case", SECRETS)
def test_the_value_goes_and_its_name_stays(case):
    first, *rest = case.split("«")
    expected = first + "".join(REDACTED + part.partition("»")[2] for part in rest)
    assert redact(plain(case)) == expected
    assert redact(f"é first\n{plain(case)}\r\nlast") == f"é first\n{expected}\r\nlast"
    assert redact(expected) == expected


@pytest.mark.parametrize("secret", SHAPED)
@pytest.mark.parametrize("around", ["{}", "use {}.", '"a\\n{}"', "\x1b[1m{}\x1b[0m"])
def test_a_key_is_known_by_its_shape(secret, around):
    assert redact(around.format(secret)) == around.format(REDACTED)


@pytest.mark.parametrize("text", HARMLESS)
def test_code_prose_placeholders_and_paths_survive(text):
    assert redact(text) == text


@pytest.mark.parametrize(
    "text",
    [
        "\n".join([BEGIN, *PEM_LINES, END]),
        "\n".join([BEGIN, "Proc-Type: 4,ENCRYPTED", "", *PEM_LINES, END]),
        json.dumps({"private_key": "\n".join([BEGIN, *PEM_LINES, END])}),
        "\n".join(f"{number:6}→{line}" for number, line in enumerate([BEGIN, *PEM_LINES, END])),
        "\n".join(f"+{line}" for line in [BEGIN, *PEM_LINES, END]),
        "\n".join([BEGIN, *PEM_LINES[:2]]),
        "\n".join([*PEM_LINES, END]),
    ],
)
def test_a_private_key_goes_however_it_is_shown(text):
    redacted = redact(f"{text}\n7 passed")
    assert not any(line[:8] in redacted for line in PEM_LINES)
    assert redacted.endswith("\n7 passed")


fragments = st.sampled_from(
    [*map(plain, SECRETS), *HARMLESS, *SHAPED, BEGIN, END, REDACTED, "token", "PASSWORD", *"=: \n\"'\\-@`\ud800é\0"]
)


@given(st.lists(fragments | st.text(max_size=3), max_size=8).map("".join))
def test_any_text_comes_out_storable_and_settled(text):
    once = redact(text)
    assert once.encode().decode() == once
    assert redact(once) == once


@pytest.mark.parametrize(
    "unit",
    [
        "token=",
        "token=$A",
        'token="',
        "token: a ",
        "eyJ-",
        "a://b:",
        "--token ",
        "token:-",
        "<apiKey>",
        "echo a|",
        "a,token,",
        'a,token\n"',
        "a,token\nb,c,token\n",
        BEGIN,
    ],
)
def test_repeating_an_opening_does_not_stall_the_search(unit):
    assert redact(unit * 5_000 + "\nPASSWORD=hunter2").endswith(REDACTED)


def ended(output):
    return e.CallEnded(e.Call("1", e.Tool.SHELL, "Bash"), e.Result(e.Status.OK, 0, output))


def test_a_long_output_keeps_both_ends_and_is_marked_partial():
    event = clean_event(ended("first\n" + "line\n" * 1_000_000 + "7 passed"))
    assert event.result.partial
    assert event.result.output.startswith("first\n")
    assert event.result.output.endswith("7 passed")
    assert "\n[sayso cut at least 4,744,014 characters here]\n" in event.result.output
    assert clean_event(event) == event
    assert not clean_event(ended("x" * sum(OUTPUT_LIMIT))).result.partial


@pytest.mark.parametrize("inside", [3, 8, 20, 40])
def test_a_secret_across_a_cut_leaks_on_neither_side(inside):
    secret, (head, tail) = f"ghp_{BODY}", OUTPUT_LIMIT
    output = " " * (head - inside) + secret + " " * 100_000 + secret + " " * (tail - inside)
    words = clean_event(ended(output)).result.output.split()
    assert (words[0], words[-1]) == (REDACTED, REDACTED)


def test_every_text_of_every_event_is_cleaned():
    bad = f"\ud800 ghp_{BODY}"
    call = e.Call("\ud800", e.Tool.WRITE, "\ud800", bad, bad, (bad,), (e.Edit(bad, "modify", bad, bad),), bad)
    result = e.Result(e.Status.OK, 0, bad, log=bad)
    tree = e.Tree("id", bad, (e.FileChange(bad, "create", after=e.FileFacts("c", (bad,), (bad,))),))
    claim = Finding((0, 1), bad, Kind.TESTS, Verdict.STALE, bad)
    events = [
        e.SessionStarted(agent="\ud800"),
        e.SessionEnded(),
        e.Prompted(bad),
        e.CallStarted(call),
        e.CallEnded(call, result, tree),
        e.CallUpdated("\ud800", result),
        e.Said(bad),
        e.Answered(bad, bad),
        e.SentBack(bad),
        e.TreeSeen(tree),
        e.Looked(e.Question(e.Ask.CONTAINS, bad, bad), bad),
        e.Publishing(Published("commit", bad, (claim,)), (Excerpt(1, 0.0, "run", bad, bad, via=bad),)),
        e.Proved("id", bad, "id", "start", *[State.PASS] * 3, (bad, bad, bad), bad, bad, failing=(bad,)),
        e.Gap(bad),
        e.Noted(bad, {bad: bad, "password": BODY}),
    ]
    assert {type(event) for event in events} == set(e.Event.__args__)
    cleaned = [clean_event(event) for event in events]
    stored = msgspec.json.encode(cleaned)
    assert BODY.encode() not in stored
    assert msgspec.json.decode(stored, type=list[e.Event]) == cleaned


def test_a_final_message_is_stripped_and_bounded():
    assert clean_event(e.Answered("\n Done. \n")).text == "Done."
    cut = clean_event(e.Answered("a" * 750_000 + "z" * 750_000))
    assert cut.text == f"{'a' * 500_000}\n[sayso cut at least 500,000 characters here]\n{'z' * 500_000}"
    assert clean_event(cut) == cut


def test_nested_data_is_redacted_by_name_and_by_position():
    data = {
        "headers": {"Authorization": "Bearer abc", "Accept": "text/plain"},
        "password": 123456,
        "credentials": ["abcdef"],
        "token": "$TOKEN",
        "max_tokens": 100,
        "argv": ["tool", "--password", "two words", "--user", "ann"],
    }
    assert redact_value(data) == data | {
        "headers": {"Authorization": REDACTED, "Accept": "text/plain"},
        "password": REDACTED,
        "credentials": [REDACTED],
        "argv": ["tool", "--password", REDACTED, "--user", "ann"],
    }


def test_data_that_holds_itself_is_cut_off():
    data = []
    data.append(data)
    assert "nested too deeply" in json.dumps(redact_value(data))
