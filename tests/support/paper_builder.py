"""Environments that are only data. The test says how each build ends, and what a purge takes."""

from reconciler.model.packages import Build


class PaperBuilder:
    def __init__(self, paper):
        self._paper, self.newest, self._damaged = paper, {}, set()

    def builds(self, layout, names):
        return {name: self.newest.get(name, Build()) for name in names}

    def start(self, layout, environment, variables):
        self._paper.before_write()
        name, last = environment.name, self.newest.get(environment.name, Build())
        assert any(each.packages == name for each in self._paper.stored), "gc would not know of this build"
        is_purged = last.state == "absent" or name in self._damaged
        if is_purged or (last.state in ("failed", "killed") and environment.state == "to build"):
            tries = 1 if is_purged else last.tries + 1
            self.newest[name] = Build("building", last.number + 1, tries, self._paper.now, environment.settings)
            self._damaged.discard(name)
        return self.newest[name]

    def is_whole(self, name):
        return self.newest.get(name, Build()).state == "ready" and name not in self._damaged

    def end_builds(self, state):
        for name, build in self.newest.items():
            if build.state == "building":
                self.newest[name] = build._replace(state=state, since=self._paper.now)

    def purge(self, is_seen_at_a_glance):
        for name in list(filter(self.is_whole, self.newest)):
            if is_seen_at_a_glance:
                self.newest[name] = Build("absent", self.newest[name].number)
            else:
                self._damaged.add(name)

    def are_all_over(self):
        return all(build.state != "building" for build in self.newest.values())
