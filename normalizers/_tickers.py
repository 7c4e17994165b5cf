"""The US ticker symbols of household names."""

import re

from elm.normalizers._codes import Entry

COMPANIES = """
AAPL Apple; MSFT Microsoft; GOOGL Alphabet, Google; AMZN Amazon; META Meta, Meta Platforms, Facebook; TSLA Tesla,
Tesla Motors; NVDA Nvidia; NFLX Netflix; INTC Intel; AMD Advanced Micro Devices; ORCL Oracle; CSCO Cisco; ADBE Adobe;
CRM Salesforce; QCOM Qualcomm; AVGO Broadcom; TXN Texas Instruments; MU Micron; DELL Dell; PYPL PayPal; UBER Uber;
LYFT Lyft; ABNB Airbnb; SPOT Spotify; SHOP Shopify; EBAY eBay; PLTR Palantir; COIN Coinbase; ZM Zoom; SNOW Snowflake;
PINS Pinterest; BABA Alibaba; BIDU Baidu; TSM TSMC; SONY Sony; TM Toyota; HMC Honda; F Ford, Ford Motor;
GM General Motors; RIVN Rivian; BA Boeing; LMT Lockheed Martin; GE General Electric; CAT Caterpillar; MMM 3M;
HON Honeywell; JPM JPMorgan, JPMorgan Chase, JP Morgan; BAC Bank of America; WFC Wells Fargo; C Citigroup;
GS Goldman Sachs; MS Morgan Stanley; BLK BlackRock; BRK.B Berkshire Hathaway; V Visa; MA Mastercard;
AXP American Express; WMT Walmart; COST Costco; TGT Target; HD Home Depot; NKE Nike; SBUX Starbucks; MCD McDonald's;
KO Coca-Cola; PEP PepsiCo, Pepsi; PG Procter & Gamble; DIS Disney, Walt Disney; CMCSA Comcast; VZ Verizon; T AT&T;
TMUS T-Mobile; JNJ Johnson & Johnson; PFE Pfizer; MRNA Moderna; MRK Merck; LLY Eli Lilly; ABBV AbbVie;
UNH UnitedHealth; XOM ExxonMobil, Exxon; CVX Chevron; FDX FedEx; DAL Delta Air Lines; UAL United Airlines;
AAL American Airlines; GME GameStop
"""
LEGAL_FORM = re.compile(
    r"(?i)(?:['’]s|\.com|,? (?:inc|corp|corporation|co|company|llc|ltd|group|stocks?|shares?)\.?)+$"
)


def _key(name: str) -> str:
    return re.sub(r"\W", "", LEGAL_FORM.sub("", name).lower().replace(" and ", "").removeprefix("the "))


BY_NAME = {
    _key(name): Entry(symbol, symbol, name)
    for symbol, names in (line.split(maxsplit=1) for line in " ".join(COMPANIES.split()).split(";"))
    for name in names.split(", ")
}


def find_ticker(text: str, *, fuzzy: bool = False) -> Entry | None:
    """Return the company that a text names. Never by a near spelling, which could be another company."""
    return BY_NAME.get(_key(text))
