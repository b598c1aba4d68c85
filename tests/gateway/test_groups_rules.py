"""A group's pace and its queue, over random histories."""

import random
from collections import Counter
from datetime import UTC, datetime, timedelta

from services.gateway.telegram.pace import Pace
from services.gateway.turns.conversation import Conversation
from shared.messages.base import Chat, Person, Said
from shared.tickets import Ticket

NOW = datetime(2027, 3, 1, tzinfo=UTC)


def test_frames_leave_room_for_answers_and_topics_take_turns():
    for seed in range(10):
        chance, pace, sent, shown = random.Random(seed), Pace(), [], Counter()
        drafts = list(range(chance.randint(1, 6)))
        for second in range(600):
            now = NOW + timedelta(seconds=second)
            frames = [draft for draft in drafts if pace.admits_frame(draft, now)]
            shown.update(frames)
            for _ in range(len(frames) + (second % 12 == seed)):  # and five answers a minute
                pace.count(now)
                sent.append(second)
        assert all(late - early >= 60 for early, late in zip(sent, sent[20:], strict=False))
        assert min(shown[draft] for draft in drafts) >= max(shown.values()) - 1 > 0


def test_every_message_is_taken_once_in_order_and_on_its_own_speakers_ticket():
    for seed in range(50):
        chance, chat, wrote, taken = random.Random(seed), Chat(id=-1), {}, []
        conversation = Conversation(chat=chat)
        while len(wrote) < 30 or conversation.waiting:
            if len(wrote) < 30 and chance.random() < 0.7:
                person = wrote[len(wrote)] = Person(id=chance.choice("abc"))
                conversation.hear(person, Said(id=len(wrote) - 1, text="hi"), NOW, False)
            elif conversation.waiting:
                person = conversation.next_speaker
                ticket = Ticket(
                    id="1", person=person, chat=chat, purpose="", cap_usd=0, deadline=NOW
                )
                said = [each.id for each in conversation.begin(ticket).said]
                assert {wrote[each] for each in said} == {person}
                if chance.random() < 0.3:
                    conversation.put_back()
                else:
                    taken, conversation.running = taken + said, None
        by_speaker = lambda each, wrote=wrote: wrote[each].id  # noqa: E731
        assert sorted(taken, key=by_speaker) == sorted(wrote, key=by_speaker)
        assert not conversation.speakers
