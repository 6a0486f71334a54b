"""Random statements that change the rows of a table of COLUMNS."""

import random

COLUMNS = "id INT, kind STRING, amount DECIMAL(9,2), day DATE, ratio DOUBLE, part INT"
NAMES = [column.split()[0] for column in COLUMNS.split(", ")]
IDS = 60


class Statements:
    def __init__(self, seed, optimize="OPTIMIZE {table}"):
        self._random = random.Random(seed)
        self._optimize = optimize

    def next(self):
        """With `{table}` for the table's name."""
        kinds = [self.insert, self._delete, self._update, self._merge, lambda: self._optimize]
        return self._random.choices(kinds, [2, 2, 3, 4, 1])[0]()

    def insert(self, rows=12):
        return f"INSERT INTO {{table}} {self._values(self._random.choices(range(IDS), k=rows))}"

    def _delete(self):
        return f"DELETE FROM {{table}} WHERE {self._condition()} AND {self._condition()}"

    def _update(self):
        return f"UPDATE {{table}} SET {self._assignments([''])} WHERE {self._condition()}"

    def _merge(self):
        pick = self._random.choice
        source = self._values([None, *self._random.sample(range(IDS), 14)])
        also = pick(["", "", " AND t.part <=> s.part", f" AND {self._condition('t.')}"])
        listed = f"INSERT (id, amount, day) VALUES (s.id + {IDS}, s.amount / 7, s.day)"
        cases = {
            "MATCHED": (
                ["t.", "s."],
                ["DELETE", "UPDATE SET *", f"UPDATE SET {self._assignments(['t.', 's.'])}"],
            ),
            "NOT MATCHED": (["s."], ["INSERT *", listed]),
            "NOT MATCHED BY SOURCE": (
                ["t."],
                [f"UPDATE SET {self._assignments(['t.'])}", "DELETE"],
            ),
        }
        clauses = []
        while not clauses:
            for case, (sides, actions) in cases.items():
                count = pick([0, 1, 1, 2])
                for number in range(count):
                    action = pick(actions)
                    is_open = number == count - 1 and action != "DELETE" and pick([True, False])
                    condition = "" if is_open else f" AND {self._condition(pick(sides))}"
                    clauses.append(f"WHEN {case}{condition} THEN {action}")
        return (
            f"MERGE INTO {{table}} t USING (SELECT * FROM {source} AS v ({', '.join(NAMES)})) s "
            f"ON t.id = s.id{also} {' '.join(clauses)}"
        )

    def _values(self, ids):
        rows = (["NULL" if id is None else str(id), *map(self._literal, NAMES[1:])] for id in ids)
        return "VALUES " + ", ".join(f"({', '.join(row)})" for row in rows)

    def _literal(self, name, nulls=0.15):
        draw = self._random
        if draw.random() < nulls:
            return "NULL"
        return {
            "id": str(draw.randrange(IDS)),
            "kind": draw.choice(["'a'", "'B'", "'é'", "''", "'long long long'"]),
            "amount": f"{draw.randrange(-9999, 9999) / 100:.2f}",
            "day": f"DATE '2024-0{draw.randrange(1, 4)}-{draw.randrange(10, 30)}'",
            "ratio": draw.choice(["0.5D", "-1e10", "3.25D", "0D", "CAST('NaN' AS DOUBLE)"]),
            "part": str(draw.randrange(3)),
        }[name]

    def _condition(self, side=""):
        pick = self._random.choice
        name = pick(NAMES)
        column, value, other = side + name, self._literal(name, 0), self._literal(name)
        test = pick(
            [
                f"{column} {pick(['=', '<', '>=', '<>'])} {value}",
                f"{column} {pick(['<', '>'])} {value}",
                f"{column} {pick(['IN', 'NOT IN'])} ({value}, {other})",
                f"{column} IS {pick(['', 'NOT '])}NULL",
                f"NOT ({column} <=> {other})",
                f"{side}id % 3 = {pick([0, 1])}",
            ]
        )
        return f"({test} OR {self._condition(side)})" if self._random.random() < 0.2 else test

    def _assignments(self, sides):
        pick = self._random.choice
        one, two = pick(sides), pick(sides)
        values = {
            "kind": [f"upper({one}kind)", f"left(concat({one}kind, '+', {two}kind), 20)"],
            "amount": [f"{one}amount * 0.333", f"coalesce({one}amount, 0) - {two}id", f"{one}part"],
            "day": [f"date_add({one}day, {two}part)", f"greatest({one}day, {two}day)"],
            "ratio": [f"{one}amount / 3", f"{one}ratio + {two}id"],
            "part": [f"({one}part + 1) % 3", f"CASE WHEN {one}amount > 0 THEN 1 END"],
        }
        names = self._random.sample(sorted(values), pick([1, 2, 3]))
        return ", ".join(f"{n} = {pick([*values[n], self._literal(n)])}" for n in names)
