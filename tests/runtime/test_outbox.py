from hypothesis import given
from hypothesis import strategies as st

from dastream.runtime.outbox import Outbox, Outgoing


@given(st.lists(st.sampled_from(["add", "add", "deliver", "acknowledge", "lose"]), max_size=80))
def test_however_connections_end_each_message_first_arrives_in_order_unless_it_was_given_up(steps):
    outbox, made, given_up = Outbox(1000), [], []
    on_the_wire, arrived, unanswered, acknowledged = [], [], [], set()

    def send(message):
        on_the_wire.append(message)
        return lambda: message in acknowledged

    for step in steps + 80 * ["deliver", "acknowledge"]:
        if step == "add":
            made.append(Outgoing("topic", bytes([len(made)]), False))
            outbox.add(made[-1])
        elif step == "deliver" and on_the_wire:
            arrived.append(on_the_wire.pop(0))
            unanswered.append(arrived[-1])
        elif step == "acknowledge" and unanswered:
            acknowledged.add(unanswered.pop(0))
        elif step == "lose":
            on_the_wire.clear()
            unanswered.clear()
            given_up.append(outbox.rewind())
        outbox.flow(send)
    assert len(outbox) == 0
    assert [m for m in dict.fromkeys(arrived) if m not in given_up] == [m for m in made if m not in given_up]
    assert sum(map(bool, given_up)) <= steps.count("lose") // 6
