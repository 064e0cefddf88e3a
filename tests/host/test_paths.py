from controlroom.host.paths import belongs_to, find_project


def test_the_project_is_the_config_folder_else_the_main_checkout_else_the_folder(sandbox):
    project, worktree = sandbox.project, sandbox.root / "elsewhere"
    deep = sandbox.write("a/b/file", "").parent
    (project / "a/.git").mkdir()
    assert find_project(deep) == deep

    sandbox.run(
        "sh", "-c", f"git init -q && git add . && git commit -qm first && git worktree add -q {worktree}"
    )
    (sandbox.root / "link").symlink_to(deep)
    assert {find_project(start) for start in (deep, worktree / "a", sandbox.root / "link")} == {project}
    assert belongs_to(project, worktree / "a/b")
    assert not belongs_to(project, sandbox.home)

    sandbox.write("a/controlroom.toml", "")
    assert find_project(deep) == project / "a"
    assert not belongs_to(project / "a", worktree)
