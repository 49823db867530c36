from tests.support.waiting import wait_until

TRANSCRIPT = "dastream/hall/transcript/visitor"


def test_the_service_starts_without_its_broker_and_says_what_to_do(make_mosquitto, service, subscriber):
    broker = make_mosquitto()
    running = service("--no-audio", "--broker", broker.url)
    assert f"no connection to the broker at {broker.url}" in running.log
    client = subscriber(broker.start().url)
    client.event("worker", online=True)
    client.publish(TRANSCRIPT, "hello")
    client.final(text="hello")
    assert "Traceback" not in running.log


def test_no_final_is_lost_or_renamed_over_fifty_restarts(mosquitto, service, subscriber):
    client = subscriber(mosquitto.url, "dastream/hall/act/+", session="front-end")
    service("--no-audio", "--broker", mosquitto.url)
    for restart in range(50):
        for number in range(5):  # the broker goes while these and their acts are on their way
            sent = client.publish(TRANSCRIPT, {"text": "thanks", "id": f"{restart}.{number}"})
            if number == restart % 5:
                sent.wait_for_publish()
        mosquitto.stop()
        wait_until(lambda: not client.subscribed.is_set())
        mosquitto.start()
        wait_until(client.subscribed.is_set)
        client.final(transcript=f"{restart}.4")
    once = {act["id"]: act for act in client.finals()}
    assert [act["transcript"] for act in once.values()] == [f"{r}.{n}" for r in range(50) for n in range(5)]
    assert all(act == once[act["id"]] for act in client.finals())


def test_a_final_made_while_the_broker_is_away_arrives_when_it_is_back(
    mosquitto, service, subscriber, tmp_path
):
    client = subscriber(mosquitto.url, session="front-end")
    running = service("--no-audio", "--broker", mosquitto.url, "--print", config="engine.wait = 1")
    client.publish(TRANSCRIPT, {"text": "thanks", "final": True, "end_of_utterance": False})
    client.event("act", state="partial")
    mosquitto.stop()
    running.wait_for_log("hall/visitor")
    mosquitto.start()
    assert client.event("turn_ended")["acts"] == client.finals()[:1]


def test_transcripts_sent_while_the_service_was_away_are_tagged_and_marked_late(
    mosquitto, service, subscriber
):
    client = subscriber(mosquitto.url)
    running = service("--no-audio", "--broker", mosquitto.url)
    client.publish(TRANSCRIPT, "hello")
    client.final()
    running.stop()
    client.publish(TRANSCRIPT, "thanks").wait_for_publish()
    running.start()
    client.final(text="thanks")
    client.publish(TRANSCRIPT, "goodbye")
    client.final(text="goodbye")
    assert [act.get("late", False) for act in client.finals()] == [False, True, False]
    assert len({act["id"] for act in client.finals()}) == 3


def test_a_retained_transcript_is_not_tagged_again_at_each_connection(mosquitto, service, subscriber):
    client = subscriber(mosquitto.url, "dastream/hall/act/+", "dastream/_worker/#", session="front-end")
    service("--no-audio", "--broker", mosquitto.url)
    client.publish(TRANSCRIPT, "hello", retain=True)
    client.event("worker", sites=1)
    for connections in (2, 3):
        mosquitto.stop()
        mosquitto.start()
        client.event("worker", connections=connections)
    client.publish(TRANSCRIPT, "goodbye")
    client.final(text="goodbye")
    assert list({act["id"]: act["text"] for act in client.finals()}.values()) == ["hello", "goodbye"]


def test_a_broker_that_has_forgotten_everything_gets_the_status_again(mosquitto, service, subscriber):
    service("--no-audio", "--broker", mosquitto.url, "--site", "hall")
    mosquitto.kill()
    client = subscriber(mosquitto.start().url)
    client.event("status", site="hall")
    client.publish(TRANSCRIPT, "hello")
    assert "late" not in wait_until(client.finals)[0]
