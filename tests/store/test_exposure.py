import pytest

from sayso.model import events as e
from sayso.store.redact import NOT_KEPT, clean_event

OUTPUT = 'REGION=falcon\nexport NOTE="two\nfalcon lines"\n7 passed in 0.1s'


def kept(command="", output=OUTPUT, tool=e.Tool.SHELL, **more):
    event = clean_event(
        e.CallEnded(e.Call("1", tool, "Tool", command=command, **more), e.Result(e.Status.OK, 0, output))
    )
    assert clean_event(event) == event
    return event


@pytest.mark.parametrize(
    "command",
    [
        "env",
        "printenv | sort",
        "sudo env | grep -i db",
        "export -p",
        "set",
        "Get-ChildItem Env:",
        "docker compose exec web env",
        "kubectl exec shop -- printenv",
        "ssh prod 'cat /srv/shop/.env'",
        "cd api && echo '--- env' && cat .env.production",
        "grep DB_ config/prod.env",
        "cut -d= -f2 .env; pytest",
        "cat .env | cut -d= -f2; pytest",
        "sed -n 1,5p ~/.aws/credentials",
        "cat ~/.netrc && pytest",
        "jq . ~/.docker/config.json",
        "tr '\\0' '\\n' < /proc/1/environ",
        "git show HEAD:.env",
        "printenv DB_PASSWORD",
        'echo "$STRIPE_KEY"',
        "echo $(gh auth token)",
        "kubectl -n shop get secret db -o jsonpath='{.data.url}' | base64 -d",
        "aws secretsmanager get-secret-value --secret-id db",
    ],
)
def test_no_output_is_kept_of_a_command_that_shows_the_environment_or_credentials(command):
    assert kept(command).result == e.Result(e.Status.OK, 0, NOT_KEPT, partial=True)


@pytest.mark.parametrize(
    "command",
    ["cat .env; pytest", "env | grep DB && pytest | tail -3", "echo $TOKEN | docker login --password-stdin && pytest"],
)
def test_a_test_run_beside_it_is_still_read(command):
    assert kept(command).result.output == "REGION=[REDACTED]\nexport NOTE=[REDACTED]\n7 passed in 0.1s"


@pytest.mark.parametrize(
    "command",
    [
        "env CI=1 pytest",
        "set -e; pytest",
        "export CI=1 && pytest",
        "source .env && pytest",
        "set -a; . ./.env; set +a; pytest",
        "export $(cat .env | xargs) && pytest",
        "TOKEN=$(gh auth token) pytest",
        'echo "${API_KEY:+set} $HOME $PWD"; pytest',
        "env > before.txt; pytest",
        "cp .env.example .env && ls -l .env && pytest",
        "cat .env.example src/env.ts src/credentials.py",
        "grep -rn process.env src",
        "grep -n .env .gitignore",
        "node --env-file=.env --test",
        "printenv PATH",
        "kubectl get secrets",
    ],
)
def test_a_command_that_only_uses_them_keeps_its_output(command):
    assert kept(command).result.output == OUTPUT


def test_a_tool_that_reads_searches_or_writes_such_a_file_leaves_no_value():
    assert kept(tool=e.Tool.READ, paths=("/shop/.env.local",)).result.output == NOT_KEPT
    found = kept(tool=e.Tool.SEARCH, output="app.py:3:REGION=x\napi/.env:2:REGION=falcon")
    assert found.result.output == "app.py:3:REGION=x\napi/.env:2:REGION=[REDACTED]"
    written = kept(tool=e.Tool.WRITE, output="", edits=(e.Edit("/shop/.env", "write", new="REGION=falcon\n"),))
    assert written.call.edits[0].new == "REGION=[REDACTED]\n"
