from spacy_clbt.workflow import recipes


def test_users_own_small_config_goes_before_the_shipped_recipe(tmp_path, monkeypatch):
    ran = []
    monkeypatch.setattr(recipes, "train_small", lambda *_: ran.append("shipped"))
    monkeypatch.setattr(recipes, "_train", lambda config, *_: ran.append(config.name))
    (tmp_path / "en").mkdir()
    (tmp_path / "en/credits.json").write_text("{}")
    folders = recipes.Folders(tmp_path, tmp_path, tmp_path, tmp_path / "out")
    recipes.run_recipe("small", folders, None, -1)
    (tmp_path / "small.cfg").touch()
    recipes.run_recipe("small", folders, None, -1)
    assert ran == ["shipped", "small.cfg"]
