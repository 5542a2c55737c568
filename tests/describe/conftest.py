import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def customers():
    """Three groups in three measures, with a region that follows them and a plan that does not."""
    random, group = np.random.default_rng(0), np.repeat([0, 1, 2], [200, 150, 100])
    return pd.DataFrame(
        {
            "customer_id": [f"C{i:04}" for i in range(len(group))],
            "age": random.normal(np.array([25, 45, 65])[group], 3).round(1),
            "visits": random.normal(np.array([40, 10, 25])[group], 2).round(1),
            "spend": random.lognormal(np.array([3, 7, 5])[group], 0.3).round(2),
            "region": np.where(random.random(len(group)) < 0.9, np.array(["N", "S", "W"])[group], "N"),
            "plan": random.choice(["basic", "plus"], len(group)),
        }
    )
