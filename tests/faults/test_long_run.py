import psutil

from controlroom.demo.script import PLAN
from tests.harness.puppets import Puppet, team

STORIES = 120  # the demo's takes about half a minute


def test_an_hour_of_traffic_leaves_the_hub_and_screen_no_bigger(sandbox):
    sandbox.up(team("idle_shutdown = 3600", api="", extra=""))
    main, coordinator, api = (Puppet(sandbox, name) for name in ("main", "coordinator", "api"))
    screen = sandbox.open("controlroom")
    screen.wait_for("coordinator")
    processes = [psutil.Process(sandbox.hub_pid()), psutil.Process(screen.pid)]

    def story(number):
        sandbox.call("say", text=f"Request {number}")
        main.read()
        main.send("coordinator", f"Request {number}")
        main.rest("Passed **on**.")
        coordinator.read()
        choice = coordinator.call("request_decision", summary="Go?", options=["a", "b"], default="a")
        sandbox.call("decide", id=choice["id"], option="a")
        for subject, _, _, activity in PLAN:
            id = coordinator.call("create_task", subject=subject, owner="api")["id"]
            sandbox.wait_for(api.read, every=0.001)
            api.call("report", running=activity)
            api.call("update_task", id=id, status="completed")
            api.rest("Done.")
        coordinator.read()
        coordinator.rest("All done.")
        if number % 4 == 0:
            sandbox.call("resume", agent="extra")
            sandbox.call("stop", agent="extra", force=True)

    def sizes(last):
        screen.wait_for(f"Request {last}")
        return [(p.memory_info().rss >> 20, p.num_fds(), len(p.children())) for p in processes]

    for number in range(STORIES // 2):
        story(number)
    halfway = sizes(number)
    for number in range(STORIES // 2, STORIES):
        story(number)
    for before, after in zip(halfway, sizes(number), strict=True):
        assert after[0] - before[0] <= 10
        assert after[1] - before[1] <= 4
        assert after[2] - before[2] <= 1
    assert sandbox.status()["alerts"] == []
