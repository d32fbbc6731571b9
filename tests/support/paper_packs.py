"""A paper site with packs. Its entries are points, and each pack has one more, which is all that Slurm shows."""

from dataclasses import replace

from reconciler.model import codec
from reconciler.model.observation import Restart
from tests.support.paper_site import PaperSite

OF_A_PACK = ("PREEMPTED", "CANCELLED", "PENDING")


class NoFiles:
    """A cluster whose files can be reached, and whose jobs have no inputs or outputs."""

    def stamps(self, paths):
        return {}

    entries = stamps


class PackedPaperSite(PaperSite):
    def __init__(self):
        super().__init__()
        self.site = replace(self.site, packs=self, files=NoFiles())
        self.packs, self.drops, self.throttles = {}, {}, {}
        self._shipped, self._sent = set(), {}

    def jobs(self):
        for entry in self.entries:
            if entry.attempt.pack_size and (key := _key(entry)) not in self.packs:
                self.packs[key] = replace(entry, state="PENDING", restarts=[])
        return [*(entry for entry in self.entries if not entry.attempt.pack_size), *self.packs.values()]

    def points(self, pack):
        return [entry for entry in self.entries if _key(entry) == _key(pack)]

    # What a pass may ask and do.

    def ship(self, layout, bundles, read):
        """A pack runs only the points that its own pass sent, of which the copy of their rows tells."""
        super().ship(layout, bundles, read)
        rows = (text for bundle in bundles for path, text in bundle.texts.items() if "/rows." in path)
        self._shipped = {attempt.ticket for text in rows for attempt in codec.decode(text)}

    def dropped(self, layout, attempts):
        return {attempt.ticket: self.drops[attempt.ticket] for attempt in attempts if attempt.ticket in self.drops}

    def drop(self, layout, endings):
        self.before_write()
        for ending in endings:
            if self.drops.get(ticket := ending.attempt.ticket) != "cancel":
                self.drops[ticket] = "withdraw" if ending.only_if_queued else "cancel"
        for entry in self.entries:
            if entry.state == "RUNNING" and self.drops.get(entry.attempt.ticket) == "cancel":
                self.cancelled.append((entry, entry.state))
                self._end_point(entry, "CANCELLED")
                self._wind_up(self.packs[_key(entry)])

    def cancel(self, targets, only_if_queued):
        """Whoever ends a pack ends its points."""
        before = {entry: entry.state for entry in self.entries if entry.live}
        super().cancel(targets, only_if_queued)
        self.cancelled = [each for each in self.cancelled if each[0] not in self.packs.values()]
        self.cancelled += [(e, state) for e, state in before.items() if e.attempt.pack_size and not e.live]

    # What befalls a job.

    def ready(self):
        jobs = self.jobs()
        alone = [each for each in jobs if each.state == "PENDING" and not self._unmet(each)]
        ready = [entry for entry in alone if not entry.attempt.pack_size]
        for pack in self.packs.values():
            states = [point.state for point in self.points(pack)]
            if pack in alone or (pack.state == "RUNNING" and states.count("RUNNING") < pack.attempt.lanes):
                ready += [self.points(pack)[states.index("PENDING")]] if "PENDING" in states else []
        return [entry for entry in ready if not self._is_throttled(entry)]

    def start(self, entry):
        if not entry.attempt.pack_size:
            return super().start(entry)
        pack = self.packs[_key(entry)]
        pack.state = "RUNNING"
        is_left_out = entry.attempt.ticket in self.drops or entry.attempt.ticket not in self._sent[entry.slurm_id]
        if is_left_out:
            entry.state = "SKIPPED"
        has_begun = not is_left_out and super().start(entry)
        if has_begun:
            entry.restarts[-1] = entry.restarts[-1]._replace(number=len(pack.restarts))
        self._wind_up(pack)
        return has_begun

    def end(self, entry, state):
        """Any end but a point's own is that of its whole pack."""
        if not entry.attempt.pack_size:
            return super().end(entry, state)
        pack = self.packs[_key(entry)]
        if state not in OF_A_PACK:
            self._end_point(entry, state)
            return self._wind_up(pack)
        for point in self.points(pack):
            if point.state == "RUNNING":
                self._end_point(point, state)
            elif point.state == "PENDING" and state != "PENDING":
                point.state = "SKIPPED"
        pack.restarts += [Restart()] * (state == "PENDING")
        pack.state, pack.exit_code = state, 1
        return None

    def _end_point(self, entry, state):
        super().end(entry, state)
        entry.restarts[-1] = entry.restarts[-1]._replace(is_over=True)

    def _wind_up(self, pack):
        points = self.points(pack)
        if not any(point.live for point in points):
            has_succeeded = all(self.claims.get(point.ticket, point).state == "COMPLETED" for point in points)
            pack.state, pack.exit_code = ("COMPLETED", 0) if has_succeeded else ("FAILED", 1)

    def _is_throttled(self, entry):
        job = self.packs.get(_key(entry), entry)
        running = [each for each in self.jobs() if each.slurm_id == job.slurm_id and each.state == "RUNNING"]
        return job not in running and 0 < self.throttles.get(job.slurm_id, 0) <= len(running)

    def _submit(self, options):
        count = len(self.entries), len(self.in_flight)
        receipt = super()._submit(options)
        for entry in [*self.entries[count[0] :], *(each for some in self.in_flight[count[1] :] for each in some)]:
            self._sent[entry.slurm_id] = self._shipped
            self.throttles[entry.slurm_id] = int(options.get("array", "").partition("%")[2] or 0)
        return receipt


def _key(entry):
    return entry.slurm_id, entry.attempt.slurm_slot
