"""The scripted bots. Develop on the first half, and run the other when a design is settled."""

from benchmarks.scripted.bots.bank import Bank
from benchmarks.scripted.bots.clinic import Clinic
from benchmarks.scripted.bots.restaurant import Restaurant
from benchmarks.scripted.bots.shop import Shop
from benchmarks.scripted.bots.support import Support
from benchmarks.scripted.bots.travel import Travel

_HALVES = {"development": (Restaurant, Bank, Clinic), "held-out": (Support, Travel, Shop)}
BOTS = {bot.__name__.lower(): bot for bots in _HALVES.values() for bot in bots}
HALF_OF = {bot.__name__.lower(): half for half, bots in _HALVES.items() for bot in bots}
