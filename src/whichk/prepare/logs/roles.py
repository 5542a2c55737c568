"""Which columns of a log are its date, its orders and its money."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from whichk.io import dates
from whichk.io.sql import SqlTable
from whichk.prepare import names as says
from whichk.prepare.column import Column
from whichk.prepare.given import Given
from whichk.prepare.plan import ColumnPlan, Plan
from whichk.prepare.planned import Planned
from whichk.prepare.summary import rounding
from whichk.words import listing

_ORDER = says.word_set(
    "order invoice transaction trans txn receipt ticket basket bill purchase booking sale "
    "bestellung bestellnummer rechnung rechnungsnummer commande facture pedido factura"
)
_QUANTITY = says.word_set("quantity qty units pieces pcs menge anzahl quantité cantidad quantità aantal")
_PRICE = says.word_set("price preis einzelpreis prix precio prezzo preço prijs cena")
_TOTAL = says.word_set("total gesamt revenue sales spend spent umsatz gmv turnover")
_AMOUNT = _TOTAL | says.word_set(
    "amount amt subtotal value paid payment charge betrag montant importe valor bedrag"
)
_NO_SPEND = says.word_set(
    "tax taxes vat discount shipping freight postage refund refunded balance outstanding limit cost "
    "profit margin weight points lifetime items quantity qty count"
)


def log_plan(read: Planned, sample: SqlTable, per: str, given: Mapping[str, Given]) -> Plan:
    """The log's columns with their roles. Those that give recency, orders and spend are to be clustered."""
    records = {each.column: _described(each, given[each.column]) for each in read.plan}
    free = [name for name in records if name != per and given[name].allows]
    unsaid = [(read.columns[name], records[name].role) for name in free if "role" not in given[name]]

    def asked(role: str) -> list[str]:
        names = [name for name in free if given[name].get("role") == role]
        names = [name for name in names if "use" in given[name]] or names
        if len(names) > 1:
            raise ValueError(
                f"A log has one {role}, but the plan gives {listing(names)}. Set the others to profile."
            )
        return names

    def assign(name: str | None, role: str, use: str, reason: str) -> None:
        if name:
            missing = () if role in ("id", "order") else records[name].missing
            records[name] = replace(
                records[name], role=role, use=use, levels=(), missing=missing, reason=reason
            )

    days = [each.name for each, role in unsaid if role == "date" and not each.within(0, 1000)]
    # Dates that cannot be read must stop the run, and not be passed over as text.
    days = days or [each.name for each, _ in unsaid if _says_date(each)]
    date = _event_date(sample, per, asked("date") or [name for name in days if "use" in given[name]] or days)
    numbers = [each for each, role in unsaid if _may_be_money(each, role)]
    money = _money(numbers, {role: asked(role) for role in ("quantity", "price", "amount")})
    named = [each.name for each, _ in unsaid if _says_order(each)]
    order = next(iter(asked("order")), None) or _order(sample, per, date, named, are_named=True)
    if not order and date and money:
        ids = [each.name for each, role in unsaid if role in ("id", "text", "private")]
        order = _order(sample, per, date, ids, are_named=False)

    assign(per, "id", "ignore", "one row for each")
    assign(date, "date", "cluster", "gives the days since each event")
    assign(order, "order", "cluster", "gives the orders")
    spend = ["amount"] if "amount" in money else ["quantity", "price"] if "price" in money else ["quantity"]
    for role, name in money.items():
        use, reason = ("cluster", "gives the spend") if role in spend else ("profile", "summed up")
        assign(name, role, use, reason)
    return Plan(records.values())


def rivals(plan: Plan) -> list[str]:
    """The other columns whose names say that they might be the money."""
    others = (each.column for each in plan if each.role in ("measure", "amount") and each.use == "profile")
    return [name for name in others if _says(says.words_of(name), _AMOUNT)]


def _described(record: ColumnPlan, given: Given) -> ColumnPlan:
    """Any column that a summary can show describes the segments."""
    role, use = given.get("role", record.role), given.get("use")
    if use == "ignore" or (record.use == "ignore" and record.reason != "constant") or role == "order":
        return replace(record, role=role, use="ignore", reason=given.get("reason", record.reason))
    if role == "ticks" and record.levels:
        return replace(record, use="ignore", reason="lists of options cannot be summed up")
    reason = "its commonest value" if role in ("category", "date", "ticks") else "summed up"
    return replace(record, role=role, use=use or "profile", reason=reason)


def _may_be_money(column: Column, role: str) -> bool:
    """Two prices look like a flag, and few like a scale."""
    holds_numbers = column.is_numbers and column.rows > 0 and not column.is_worded
    return holds_numbers and role not in ("id", "date", "private")


def _says(words: Sequence[str], known: frozenset[str]) -> bool:
    return not known.isdisjoint(words) and (known is _QUANTITY or _NO_SPEND.isdisjoint(words))


def _money(columns: Sequence[Column], asked: Mapping[str, list[str]]) -> dict[str, str]:
    """The column of each role. Of several amounts, a total is taken, or else the largest."""
    ranked = sorted(
        columns, key=lambda each: (_TOTAL.isdisjoint(each.words), -np.nansum(each.sample), each.name)
    )
    quantities = [each for each in ranked if _says(each.words, _QUANTITY)]
    prices = [each for each in ranked[::-1] if _says(each.words, _PRICE) and _TOTAL.isdisjoint(each.words)]
    prices.sort(key=lambda each: "unit" not in each.words)
    amounts = [each for each in ranked if _says(each.words, _AMOUNT) and each not in prices]
    if prices and not quantities:  # an "amount" that is far smaller than the price is a number of pieces
        price = np.nanmedian(prices[0].sample)
        quantities = [each for each in amounts if each.whole and np.nanmedian(each.sample) < price]
        amounts = [each for each in amounts if each not in quantities]
    if not amounts and not prices:
        cents = [
            each for each in ranked if rounding(each.values) == 0.01 and _NO_SPEND.isdisjoint(each.words)
        ]
        amounts = cents if len(cents) == 1 else []
    guesses = {"quantity": quantities, "price": prices, "amount": [] if asked["price"] else amounts}
    found = {role: asked[role] or [each.name for each in guesses[role]] for role in guesses}
    money = {role: names[0] for role, names in found.items() if names}
    if "price" in money and not money.keys() & {"quantity", "amount"}:
        return {"amount": money["price"]}
    return money


def _says_date(column: Column) -> bool:
    is_named = not says.word_set("date datetime timestamp datum fecha").isdisjoint(column.words)
    return is_named and not column.is_numbers and bool(column.facts.filled)


def _says_order(column: Column) -> bool:
    """Such as "order", "InvoiceNo" or "transaction id", but not "order total" or "order line id"."""
    first, *rest = [word.removesuffix("id") or word for word in column.words] or [""]
    is_named = first in _ORDER and len(rest) < 2 and all(map(says.says_number, rest))
    return is_named and (column.whole or not column.is_numbers) and column.kind != "date"


def _order(sample: SqlTable, per: str, date: str | None, ids: Sequence[str], are_named: bool) -> str | None:
    """An id that no two customers share. Unless its name says so, lines of one moment must share it."""
    found = []
    moment = sample.text_sql(date) if date else "''"
    for name in ids:
        cell, owner = sample.text_sql(name), sample.text_sql(per)
        [(orders, one_owner, one_moment, several)] = sample.database.rows(
            f"""SELECT count(*), avg(owned::INTEGER) FILTER (n > 1), avg(timed::INTEGER) FILTER (n > 1),
                count(*) FILTER (n > 1)
            FROM (
                SELECT count(*) AS n, min({owner}) = max({owner}) AS owned,
                    min({moment}) = max({moment}) AS timed
                FROM {sample.relation} WHERE {cell} NOTNULL AND {owner} NOTNULL GROUP BY {cell}
            )"""
        )
        if (not several or one_owner > 0.95) and (are_named or (several >= 5 and (one_moment or 0) > 0.95)):
            found.append((orders, name))
    return min(found)[1] if found else None


def _event_date(sample: SqlTable, per: str, names: Sequence[str]) -> str | None:
    """Of the dates that change from event to event, unlike a birthday, the one whose name says most."""
    if len(names) < 2:
        return next(iter(names), None)
    found = [
        sample.database.rows(
            f"""SELECT coalesce(sum(ids), 0), count(*) FROM (
                SELECT regexp_replace(trim({sample.text_sql(name)}), '[ T][0-9]+:.*', '') AS t,
                    count(DISTINCT {sample.text_sql(per)}) AS ids
                FROM {sample.relation} GROUP BY t
            ) WHERE {dates.IS_DATE}"""
        )[0]
        for name in names
    ]
    visits, days = np.array(found, float).T
    busy = visits >= 0.8 * visits.max()
    likely = [name for name, fits in zip(names, busy & (days >= days[busy].max() / 2), strict=True) if fits]
    words = {name: says.words_of(name) for name in likely}
    return min(
        likely, key=lambda name: ((_ORDER | {"created"}).isdisjoint(words[name]), len(words[name]), name)
    )
