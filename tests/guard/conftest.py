import pytest

from tests.guard.agent import Agent


@pytest.fixture
def begin(repo, git):
    """Starts a session with these `[guard]` settings, in a repository with a few committed files."""
    files = {"cart.py": "y = 2\n", "README.md": "# Shop\n", "test_cart.py": "def test_a():\n    assert 1\n"}
    for name, text in files.items():
        (repo / name).write_text(text)
    git(repo, "add", "-A")
    git(repo, "commit", "-qm", "More")
    agents = []

    def start(**guard):
        agents.append(agent := Agent(repo, f"s{len(agents)}", **guard))
        agent.greeting = agent.start()
        agent.prompt()
        return agent

    yield start
    for agent in agents:
        agent.engine.close()
