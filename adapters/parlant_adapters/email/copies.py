"""Mail in the inbox that is meant for a customer or a colleague, and that we only get to see."""

from parlant_adapters.email import threads
from parlant_adapters.email.colleagues import Colleagues
from parlant_adapters.email.senders import SenderPolicy
from parlant_adapters.email.triage import Letter, SetAside
from parlant_core.channels import Inbox


async def unless_a_copy(
    letter: Letter, inbox: Inbox, policy: SenderPolicy, colleagues: Colleagues
) -> Letter | SetAside:
    """A colleague's mail to a customer also takes that customer's thread over."""

    async def has_thread(address: str) -> bool:
        return bool(await inbox.find_thread(threads.links(address, threads.ids_of(letter.route))))

    def set_aside(reason: str, *, needs_person: bool = True) -> SetAside:
        return SetAside(letter.id, letter.route, reason, needs_person)

    is_colleague = policy.is_on_our_domain(letter.sender.address)
    if not (is_colleague or letter.only_copies_us) or await has_thread(letter.sender.address):
        return letter
    outsiders = [address for address in letter.others if not policy.is_on_our_domain(address)]
    known = [address for address in outsiders if await has_thread(address)]
    if not is_colleague:
        return set_aside(f"it answers {', '.join(known)}, with a copy to us") if known else letter
    if customers := known or (outsiders if letter.only_copies_us else []):
        for customer in customers:
            await colleagues.store_copy(letter, customer)
        is_sure = letter.sender.verified and bool(known)
        return set_aside(
            f"a colleague wrote it to {', '.join(customers)}", needs_person=not is_sure
        )
    if letter.route["references"]:
        return set_aside("a colleague wrote it about somebody else's mail")
    return letter
