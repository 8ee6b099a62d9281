"""The methods of tuples."""

from . import lists

count = lists.count
index = lists.index
