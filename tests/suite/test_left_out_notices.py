"""Commands other than `freeze` say when an ignored file bears on them."""


def test_a_run_that_freezes_names_what_is_left_out(suite):
    suite.write("fixtures/app/.gitignore", ".env\n")
    suite.write("fixtures/app/.env", "")
    assert "\n  fixtures/app/.env\n" in suite.run("--reps", 1).err


def test_a_frozen_file_that_is_now_ignored_is_explained(suite):
    suite.write("fixtures/app/.env", "")
    suite.ladder("freeze")
    suite.write(".gitignore", ".env\n")
    assert "git ignores it; `include`" in suite.ladder("freeze", "--check").err
