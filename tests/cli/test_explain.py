import json


def test_json_says_how_the_line_is_read(sayso):
    answer = json.loads(sayso("explain", "--json", "--", "uv run pytest | tail; git push -f").stdout)
    assert (answer["dangerous"], answer["rule"], answer["problem"]) == (True, "git.force-push", None)
    assert (answer["commands"][0]["runner"], answer["commands"][0]["proved_by_zero"]) == ("pytest", False)


def test_uncommitted_work_makes_a_reset_dangerous(sayso, repo):
    assert "No rule finds it dangerous" in sayso("explain", "--", "git", "reset", "--hard", cwd=repo).stdout
    (repo / "app.py").write_text("x = 2\n")
    result = sayso("explain", "--", "git", "reset", "--hard", cwd=repo)
    assert (result.returncode, "Dangerous (git.reset)" in result.stdout) == (0, True)
    assert (repo / "app.py").read_text() == "x = 2\n"


def test_a_broken_line_is_reported_and_no_line_is_refused(sayso):
    assert "Not read in full" in sayso("explain", "--", "echo 'open").stdout
    assert sayso("explain").returncode == 2


def test_a_receipts_id_is_pointed_to_the_command_that_explains_it(sayso):
    done = sayso("explain", "3f9c01ab")
    assert (done.returncode, done.stdout) == (2, "")
    assert "sayso show 3f9c01ab" in done.stderr
