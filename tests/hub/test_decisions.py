import pytest

from controlroom.errors import Refused

CHOICE = {"summary": "Partial refunds?", "options": ["Yes", "!rm -rf"], "default": "Yes"}


def open_decision(sandbox):
    return sandbox.wait_for(lambda: sandbox.status()["decisions"])[0]


def test_a_choice_blocks_its_tasks_and_its_answer_is_a_fixed_line(sandbox, puppet):
    coordinator = puppet("coordinator")
    task = coordinator.call("create_task", subject="Plan", blocked_by=[])["id"]
    later = coordinator.call("create_task", subject="Tests", owner="tests", blocked_by=[task])["id"]
    options = ("--option", "Yes", "--option", "!rm -rf", "--default", "yes", "--blocks", later)
    id = coordinator.controlroom("ask", "Partial refunds?", *options).stdout.strip()
    assert open_decision(sandbox).items() >= {**CHOICE, "id": id, "kind": "choice", "blocks": [later]}.items()
    assert "must be one of: Yes | !rm -rf" in sandbox.controlroom("decide", id, "No", check=False).stderr

    sandbox.controlroom("decide", id, "!rm -rf")
    assert sandbox.status()["decisions"] == []
    assert [m["text"] for m in coordinator.read() if m["from"] == "user"] == [
        f"I chose option 2 of decision {id}"
    ]
    assert "already closed" in sandbox.controlroom("decide", id, "Yes", check=False).stderr


def test_the_default_applies_only_at_a_deadline(sandbox, puppet):
    api = puppet("api")
    patient = api.call("request_decision", **CHOICE)["id"]
    hurried = api.call("request_decision", **CHOICE, deadline=0.2)["id"]
    sandbox.wait_for(lambda: [d["id"] for d in sandbox.status()["decisions"]] == [patient])
    closed = sandbox.call("inspect", table="decision", key=hurried)
    assert (closed["answer"], closed["how"]) == ("Yes", "deadline")
    assert [m["from"] for m in api.read()] == ["controlroom"]


def test_main_relays_an_answer_only_after_the_user_wrote(sandbox, puppet):
    main, api = puppet("main"), puppet("api")
    sandbox.call("say", text="An earlier message")
    id = api.call("request_decision", **CHOICE)["id"]
    assert f"decision {id}" in main.read()[-1]["text"]
    with pytest.raises(Refused, match="has not written to you"):
        main.call("answer_decision", id=id, option="Yes")
    sandbox.call("say", text=" yes ")
    main.read()
    with pytest.raises(Refused, match="not for the worker"):
        api.call("answer_decision", id=id, option="Yes")
    main.call("answer_decision", id=id, option="Yes")
    assert sandbox.call("inspect", table="decision", key=id)["how"] == "relayed"


def relay(sandbox, main, text, id, option):
    """Has main relay an option after the user wrote a text. Returns the decision."""
    if text:
        sandbox.call("say", text=text)
        main.read()
    main.call("answer_decision", id=id, option=option)
    return sandbox.call("inspect", table="decision", key=id)


def test_a_relay_is_only_proposed_unless_the_whole_message_names_that_option(sandbox, puppet):
    main, api = puppet("main"), puppet("api")
    id = api.call("request_decision", **CHOICE)["id"]
    for text, option in [
        ("what time is it?", "!rm -rf"),
        ("Not yes", "Yes"),
        ("Yes", "!rm -rf"),
        ("2", "Yes"),
    ]:
        relay(sandbox, main, text, id, option)
        assert open_decision(sandbox)["proposed"] == option
    assert api.read() == []
    assert relay(sandbox, main, "\N{FULLWIDTH DIGIT TWO}", id, "!rm -rf")["answer"] == "!rm -rf"


def test_a_message_that_fits_two_choices_answers_neither(sandbox, puppet):
    main, api = puppet("main"), puppet("api")
    first, second = (api.call("request_decision", **CHOICE)["id"] for _ in range(2))
    assert not relay(sandbox, main, "1", first, "Yes").get("answer")
    sandbox.call("decide", id=first, option="Yes")
    assert not relay(sandbox, main, None, second, "Yes").get("answer")


def test_main_hears_of_an_answer_without_being_woken(sandbox, puppet, mail):
    details = "pkg/__init__.py and a/*.o b/*.o"
    id = puppet("api").call("request_decision", **CHOICE, details=details)["id"]
    asked = sandbox.call("inspect", table="decision", key=id)
    assert (asked["details"], asked.get("syntax", "text")) == (details, "text")
    sandbox.call("decide", id=id, option="Yes")
    told = [m for m in mail().values() if m["to"] == "main"][-1]
    assert (told["text"], told["state"]) == (f"Decision {id} (Partial refunds?) was answered: Yes", "held")


def test_only_the_user_grants_a_permission_and_always_is_exact(sandbox, puppet):
    main, api = puppet("main"), puppet("api")
    api.begin("ask_permission", tool="Bash", details="make deploy")
    id = open_decision(sandbox)["id"]
    sandbox.call("say", text="Allow it")
    main.read()
    with pytest.raises(Refused, match="Only the user"):
        main.call("answer_decision", id=id, option="allow")
    sandbox.controlroom("decide", id, "allow", "--always")
    assert api.finish()["allow"]
    assert api.call("ask_permission", tool="Bash", details="make deploy")["allow"]

    for asker, command in [(api, "make deploy "), (puppet("docs"), "make deploy")]:
        asker.begin("ask_permission", tool="Bash", details=command)
        sandbox.controlroom("decide", open_decision(sandbox)["id"], "deny", "--reason", "Not now")
        assert asker.finish() == {"allow": False, "reason": "Not now"}

    sandbox.controlroom("down")
    sandbox.up()
    puppet("api").begin("ask_permission", tool="Bash", details="make deploy")
    assert open_decision(sandbox)["kind"] == "permission"
    sandbox.controlroom("stop", "api", "--force")
    assert sandbox.status()["decisions"] == []


def test_a_malformed_choice_is_refused(puppet):
    api = puppet("api")
    for change, words in [
        ({"default": "Maybe"}, "default must be one of"),
        ({"options": ["Yes", "yes"]}, "different options"),
        ({"blocks": ["9"]}, "no task '9'"),
        ({"deadline": -1}, "above zero"),
    ]:
        with pytest.raises(Refused, match=words):
            api.call("request_decision", **CHOICE | change)
