"""Write the made-up tables of the worked examples, beside this file."""

from pathlib import Path

import numpy as np
import pandas as pd


def churn(random: np.random.Generator, rows: int = 1_550) -> pd.DataFrame:
    tenure, calls = random.integers(1, 73, rows), random.poisson(1.2, rows)
    contract = random.choice(["monthly", "one year", "two years"], rows, p=[0.55, 0.25, 0.2])
    charge = random.uniform(20, 110, rows).round(2)
    odds = -2.6 + 1.5 * (contract == "monthly") + 2 * np.exp(-tenure / 12) + 1.6 * (calls >= 3)
    odds += (charge - 65) / 40 - (contract == "two years")
    return pd.DataFrame(
        {
            "customer_id": [f"C{n:05}" for n in random.permutation(90_000)[:rows]],
            "months": tenure,
            "contract": contract,
            "monthly_charge": charge,
            "support_calls": calls,
            "payment": random.choice(["card", "transfer", "cheque"], rows),
            "churn": np.where(random.random(rows) < 1 / (1 + np.exp(-odds)), "yes", "no"),
        }
    )


def houses(random: np.random.Generator, rows: int = 1_520) -> pd.DataFrame:
    area, built = random.lognormal(4.7, 0.35, rows).round(), random.integers(1920, 2021, rows)
    levels = {"centre": 0.5, "riverside": 0.3, "north": 0.0, "outskirts": -0.25}
    district = pd.Series(random.choice([*levels], rows))
    size = 8.3 + 0.85 * np.log(area) + district.map(levels) + 0.004 * (built - 1970)
    noise = random.normal(0, np.where(built < 1950, 0.2, 0.08))  # old houses vary more
    return pd.DataFrame(
        {
            "listing_id": random.permutation(900_000)[:rows] + 100_000,
            "district": district,
            "area_m2": area.astype(int),
            "rooms": np.maximum(area // 28 + random.integers(-1, 2, rows), 1).astype(int),
            "built": built,
            "price": np.exp(size + noise).round(-2).astype(int),
        }
    )


def sales(random: np.random.Generator) -> pd.DataFrame:
    days = pd.date_range("2022-01-03", periods=1_106)
    warmth = 12 - 10 * np.cos(2 * np.pi * days.day_of_year / 365) + random.normal(0, 3, len(days))
    offer = random.random(len(days)) < 0.15
    mean = (80 + np.arange(len(days)) / 40 + 2.5 * warmth) * np.where(days.day_of_week > 4, 1.4, 1)
    return pd.DataFrame(
        {
            "date": days,
            "forecast_celsius": np.round(warmth, 1),
            "offer": np.where(offer, "yes", "no"),
            "sold": random.poisson(mean * np.where(offer, 1.3, 1)),
        }
    )


if __name__ == "__main__":
    here, random = Path(__file__).parent, np.random.default_rng(0)
    customers, homes, days = churn(random), houses(random), sales(random)
    for name, table in {
        "churn": customers[:1_500],
        "customers": customers[1_500:].drop(columns="churn"),
        "houses": homes[:1_000],
        "later-sales": homes[1_000:1_500],
        "listings": homes[1_500:].drop(columns="price"),
        "demand": days[:-14],
        "next-fortnight": days[-14:].drop(columns="sold"),
    }.items():
        table.to_csv(here / f"{name}.csv", index=False)
