import pytest

from sayso.evidence.shell.effects import effect
from sayso.evidence.shell.parse import parse


def effect_of(text):
    return effect(parse(text).commands[-1])


@pytest.mark.parametrize(
    ("text", "field", "expected"),
    [
        ("echo x > a 2>> b", "writes", "a b"),
        ("pytest >/dev/null 2>&1", "writes", ""),
        ("OUT=/tmp/x make", "writes", ""),
        ("schtasks /Query /TN job", "writes", ""),
        ("x | tee -a log /dev/stderr", "writes", "log"),
        ("sed -i '' -e 's/a/b/' a b", "writes", "a b"),
        ("sed -i.before 's/a/b/' a", "writes", "a"),
        ("perl -0pi -e 's/a/b/' a", "writes", "a"),
        ("cp -r a b lib/", "writes", "lib/a lib/b"),
        ("touch -d yesterday a", "writes", "a"),
        ("Set-Content -Path a.txt -Value hello", "writes", "a.txt"),
        ("curl -sSLo a.zip https://example.com/b", "writes", "a.zip"),
        ("wget https://example.com/b.zip?x=1", "writes", "b.zip"),
        ("scp a me@h:b", "writes", ""),
        ("python -c \"open('a.txt', 'w').write(open('b').read())\"", "writes", "a.txt"),
        ("python - <<'E'\np = Path('a')\np.write_text(x)\np = Path('b')\nopen(p, mode='a')\nE", "writes", "a b"),
        ("node -e \"fs.writeFileSync('a.json', x)\"", "writes", "a.json"),
        ("git checkout HEAD~1 -- a b", "writes", "a b"),
        ("git checkout src/a.py", "writes", "src/a.py"),
        ("git -C web restore -s main a", "writes", "web/a"),
        ("git restore --staged a", "writes", ""),
        ("patch -p1 <<'E'\n--- a/x.py\n+++ b/x.py\n+new\nE", "writes", "x.py"),
        ("ssh h 'cat a > b' > c", "writes", "c"),
        ("rm -rf -- a -b", "deletes", "a -b"),
        ("git rm a", "deletes", "a"),
        ("git rm --cached a", "deletes", ""),
        ("mv a b", "deletes", "a"),
        ("ssh h rm a", "deletes", ""),
        ("mkdir -p -m 700 a/b", "folders", "a/b"),
        ("head -n 5 a b", "reads", "a b"),
        ("sed -n '1,5p' a", "reads", "a"),
        ("grep -A 3 -rn word src", "reads", "src"),
        ("rg -g '*.py' -e word a", "reads", "a"),
        ("wc -l < a", "reads", "a"),
        ("ssh -p 22 me@box.example ls", "hosts", "box.example"),
        ("rsync -a dist/ me@box:/srv", "hosts", "box"),
        ("curl -H 'A: b.c' https://me:pw@example.com:8443/x", "hosts", "example.com"),
        ("curl localhost:8000/a.json", "hosts", ""),
        ("git push git@example.com:a/b.git HEAD:main", "hosts", "example.com"),
        ("git push origin HEAD:main", "hosts", ""),
    ],
)
def test_what_a_command_touches(text, field, expected):
    assert " ".join(getattr(effect_of(text), field)) == expected


def test_a_move_pairs_each_source_with_its_place():
    assert effect_of("git mv a.py b.py lib").moves == (("a.py", "lib/a.py"), ("b.py", "lib/b.py"))


@pytest.mark.parametrize(
    ("text", "written"),
    [
        ("cat > a <<'E'\nx = 1\nE", "x = 1\n"),
        ("echo one two >> a", "one two\n"),
        ("printf 'a=%s\\n' 1 2 > a", "a=1\na=2\n"),
        ("sed -i 's|old|new \\& better|g' a", "new & better"),
        ("sed -i '3a import os' a", "import os"),
        ("echo shown", ""),
    ],
)
def test_the_text_that_is_written(text, written):
    assert effect_of(text).text == written


KINDS = {
    "read-only": """ls -la; grep kill a; git stash list; git -C a status; git branch -a; git tag; echo rm >/dev/null;
        find . -name a; sed -n 1p a; docker compose ps; gh pr view 1; rm --help; git clean -n; x | tee""",
    "unknown": "pytest; ./run.sh; python -c 'print(1)'; curl https://example.com; psql -c 'select 1'; black --check .",
    "mutates": """git commit -m x; git checkout -b new; git stash drop; pip install a; npm install; kill 5; tee a;
        systemctl restart a; docker compose up -d; chmod +x a; psql -c 'drop table a'; python manage.py migrate;
        ls > a; ssh h rm a; git branch new""",
    "rewrites": """git pull; git stash; git checkout main; git reset --hard; git apply a.patch; npm init -y;
        go generate;
        ruff check --fix; xargs sed -i s/a/b/; find . -exec rm {} +; find . -delete; sed -i s/a/b/ $f; tar xf a.tar;
        python -c 'open(name(), "w")'; docker compose exec web sed -i s/a/b/ a""",
}


@pytest.mark.parametrize(("kind", "text"), [(kind, text) for kind in KINDS for text in KINDS[kind].split(";")])
def test_what_kind_of_command_it_is(kind, text):
    found = effect_of(text)
    expected = (kind == "read-only", kind in ("mutates", "rewrites"), kind == "rewrites")
    assert (found.read_only, found.mutates, found.writes_unknown) == expected
