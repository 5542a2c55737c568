"""Surveys of three kinds of people, and the orders of three kinds of customer."""

import numpy as np
import pandas as pd

N = 450
THREE = np.arange(N) % 3
AGREE = np.array(["Strongly disagree", "Disagree", "Neither agree nor disagree", "Agree", "Strongly agree"])
HOBBIES = np.array(
    ["Tennis", "Golf", "Rowing", "Chess", "Bridge", "Jazz, blues or soul", "Opera", "Ballet", "None"]
)


def ratings(seed=0, questions=9):
    means = np.where(np.arange(questions) % 3 == THREE[:, None], 4.4, 1.9)
    answers = np.random.default_rng(seed).normal(means, 0.6).round().clip(1, 5).astype(int)
    return pd.DataFrame(answers).add_prefix("q")


def ticks(seed=0):
    return np.random.default_rng(seed).random((N, 9)) < np.where(
        np.arange(9) // 3 == THREE[:, None], 0.9, 0.08
    )


def mixed_survey(seed=0):
    """A column or more of every kind."""
    random, answers = np.random.default_rng(seed), ratings(seed).to_numpy()
    words = np.where(random.random((N, 6)) < 0.04, "Don't know", AGREE[answers[:, :6] - 1])
    codes = np.where(random.random((N, 3)) < 0.04, 99, answers[:, 6:])
    pets = np.array(["Cat", "Dog", "Fish"])
    boxes = np.where(random.random((N, 3)) < 0.5, pets, None)
    left_early = random.random(N) < 0.25
    boxes[left_early] = None
    others = {
        "spend": random.lognormal(4, 1.2, N).round(2),
        "town": np.where(left_early, None, random.choice(["Ayr", "Bath", "Cork"], N)),
        "member": random.choice(["Yes", "No"], N),
        "hobbies": [", ".join(HOBBIES[row]) or None for row in ticks(seed)],
        "email": [f"p{i % 40}@example.org" for i in range(N)],
        "day": pd.date_range("2026", periods=N).strftime("%Y-%m-%d"),
    }
    return pd.concat(
        [
            pd.DataFrame({"id": 1000 + np.arange(N)}),
            pd.DataFrame(words).add_prefix("w"),
            pd.DataFrame(codes).add_prefix("c"),
            pd.DataFrame(others),
            pd.DataFrame(boxes, columns=[f"Pets - {pet}" for pet in pets]),
            pd.get_dummies(random.choice(["north", "south_east", "west"], N), prefix="area", dtype=int),
        ],
        axis=1,
    )


END = pd.Timestamp("2026-12-31")
KIND = np.arange(150) % 3  # regulars, the lapsed and big spenders


def orders(seed=0, later=None):
    """A year's, or those of so many `later` days."""
    random = np.random.default_rng(seed)
    counts = (
        random.poisson(np.array([22, 0, 10])[KIND] * later / 365)
        if later
        else 2 + random.poisson(np.array([20, 1, 8])[KIND])
    )
    customer = np.repeat(np.arange(len(KIND)), counts)
    days = (
        -1 - random.integers(later, size=len(customer))
        if later
        else random.integers(np.array([0, 250, 0])[KIND[customer]], 365)
    )
    amount = random.lognormal(np.array([3, 3.5, 6])[KIND[customer]], 0.4).round(2)
    return pd.DataFrame(
        {"customer_id": 7000 + customer, "date": END - pd.to_timedelta(days, "D"), "amount": amount}
    )


def invoice_lines(seed=0):
    """Each order as one to four items. A few orders are refunds."""
    random, log = np.random.default_rng(seed), orders(seed).drop(columns="amount")
    refunds = random.random(len(log)) < 0.03
    log["InvoiceNo"] = [f"{'C' if refund else ''}{500_000 + i}" for i, refund in enumerate(refunds)]
    rows = np.repeat(np.arange(len(log)), random.integers(1, 5, len(log)))
    log = log.iloc[rows].reset_index(drop=True)
    quantity = 1 + random.poisson(np.array([0.5, 0.5, 6])[KIND[log.customer_id - 7000]])
    prices = random.choice([4.55, 9.99, 12.25, 18.5, 31.75], len(log))
    return log.assign(Quantity=np.where(refunds[rows], -quantity, quantity), UnitPrice=prices)
