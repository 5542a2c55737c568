"""The tables behind the version 2 models here, which this script wrote under that release."""

import json
from pathlib import Path

import numpy as np
import pandas as pd

AGREE = np.array(["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"])
N = 300
GROUP = np.arange(N) % 3


def shops(random):
    table = pd.DataFrame(
        {
            "area": random.normal(np.array([60, 200, 120])[GROUP], 25).round(1),
            "takings": random.lognormal(np.array([7, 8, 10])[GROUP], 0.8).round(),
        }
    )
    table.loc[::17, "area"], table.loc[5::23, "takings"] = -999, np.nan
    return table


def survey(random):
    answers = (
        random.normal(np.where(np.arange(6) % 3 == GROUP[:, None], 4.2, 2), 0.9)
        .round()
        .clip(1, 5)
        .astype(int)
    )
    words = np.where(random.random((N, 3)) < 0.05, "Don't know", AGREE[answers[:, :3] - 1])
    codes = np.where(random.random((N, 3)) < 0.05, 99, answers[:, 3:])
    return pd.DataFrame(words).add_prefix("w").join(pd.DataFrame(codes).add_prefix("c"))


def trips(random):
    picks = np.where(
        random.random((N, 6)) < 0.7, random.randint(4, size=(3, 6))[GROUP], random.randint(4, size=(N, 6))
    )
    table = pd.DataFrame(np.array(["Bus", "Car", "Bike", "Walk"])[picks]).add_prefix("trip_")
    table.loc[:2, "trip_1"] = "Unicycle"
    table["region"] = np.where(random.random(N) < 0.05, 99, 1 + picks[:, 0] % 3 + (random.random(N) < 0.3))
    return table.assign(member=np.where(random.random(N) < np.array([0.9, 0.1, 0.5])[GROUP], "Yes", "No"))


def rings(random):
    turn, radius = random.uniform(0, 2 * np.pi, N), random.normal(1 + 2 * (np.arange(N) % 2), 0.08)
    return pd.DataFrame({"east": radius * np.cos(turn), "north": radius * np.sin(turn)})


def cigars(random):
    along, across = random.normal(0, 8, N), random.normal(4 * GROUP, 0.4)
    return pd.DataFrame({"height": along + across, "reach": along - across})


def places(random):
    north, east = np.array([[-18, -41, 21], [179, 174, -158]])[:, GROUP] + random.normal(0, 2, (2, N))
    return pd.DataFrame({"lat": north, "lon": (east + 180) % 360 - 180, "price": random.normal(100, 30, N)})


def orders(random):
    customer = np.repeat(np.arange(90), 2 + random.poisson(np.array([3, 12, 3])[GROUP[:90]]))
    days = np.array([0, 0, 200])[customer % 3] + random.randint(120, size=len(customer))
    return pd.DataFrame(
        {
            "customer_id": 7000 + customer,
            "date": (pd.Timestamp("2026-12-31") - pd.to_timedelta(days, "D")).strftime("%Y-%m-%d"),
            "items": 1 + random.poisson(2, len(customer)),
            "amount": random.lognormal(np.array([5, 3, 3])[customer % 3], 0.6).round(2),
        }
    )


MODELS = {
    shops: {},
    survey: {},
    trips: {"categories": "use"},
    rings: {"geometry": "connected"},
    cigars: {"geometry": "stretched"},
    places: {"min_share": 0.1},
    orders: {"per": "customer_id"},
}

if __name__ == "__main__":
    import whichk

    here, labels = Path(__file__).parent, {}
    for make, options in MODELS.items():
        whichk.choose_k(make(np.random.RandomState(0)), **options).at(3).save(
            path := here / f"{make.__name__}-v2.json"
        )
        labels[make.__name__] = "".join(map(str, whichk.load(path).predict(make(np.random.RandomState(1)))))
    (here / "labels-v2.json").write_text(json.dumps(labels, indent=0) + "\n")
