from sayso.config import Settings
from sayso.hosts.hermes.settings import overlay_of


def entries(**given):
    return {"plugins": {"entries": given}}


def test_saysos_entry_wins_over_those_of_the_plugins_that_it_replaces():
    config = {"proofrail": {"mutation_batch_max": 2, "enforcement_mode": "off"}} | entries(
        proofrail={"enforcement_mode": "strict", "validation_policy": "off", "llm": {"allow_model_override": True}},
        proofops={"settings": {"allowed_paths": ["/old"], "env_vars": ["CI"]}},
        sayso={"settings": {"guard": {"validation_policy": "batch"}, "fences": {"allowed_paths": ["/new"]}}},
    )
    overlay = overlay_of(config)
    assert overlay.guard == {"mutation_batch_max": 2, "enforcement_mode": "strict", "validation_policy": "batch"}
    assert (overlay.fences, overlay.warnings) == ({"allowed_paths": ["/new"], "env_vars": ["CI"]}, ())


def test_they_lie_over_config_toml_key_by_key_and_a_bad_one_changes_nothing():
    own = Settings(on_flag="tell", exclude=("/a",), guard={"enforcement_mode": "strict", "audit_enabled": False})
    overlay = overlay_of(entries(sayso={"on_flag": "shout", "exclude": ["/b"], "enforcement_mode": "guarded"}))
    merged = overlay.over(own)
    assert (merged.on_flag, merged.exclude, len(overlay.warnings)) == ("tell", ("/a", "/b"), 1)
    assert merged.guard == {"enforcement_mode": "guarded", "audit_enabled": False}


def test_an_entry_that_is_no_table_counts_as_unset():
    assert overlay_of(entries(sayso=True, proofops=None, proofrail=[])).over(Settings()) == Settings()
