class Broken:
    def act(self, observation):
        return 1 / 0
