import viewer


def advice_of(trace, rule, **options):
    answer = viewer.advise(trace, **options)
    assert {own["rule"]: own["ran"] for own in answer["coverage"]}[rule]
    return [own for own in answer["advice"] if own["rule"] == rule]


def savings_us(trace, rule, **options):
    return [round(own["saving_ns"] / 1000) for own in advice_of(trace, rule, **options)]
