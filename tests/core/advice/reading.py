import viewer


def advice_of(trace, rule, **options):
    answer = viewer.advise(trace, **options)
    assert {entry["rule"]: entry["ran"] for entry in answer["coverage"]}[rule]
    return [piece for piece in answer["advice"] if piece["rule"] == rule]


def savings_us(trace, rule, **options):
    return [round(piece["saving_ns"] / 1000) for piece in advice_of(trace, rule, **options)]
