"""Optimal one-to-one matching on a sparse graph."""

import numpy as np

from .compilation import allocating_kernel


@allocating_kernel
def best_assignment(
    starts: np.ndarray, partners: np.ndarray, gains: np.ndarray, column_count: int
) -> np.ndarray:
    """The matching with the largest total gain: each row's edge index, or -1.

    Row i has the edges `starts[i]:starts[i + 1]`; edge e leads to column `partners[e]` and is
    worth `gains[e]`. Edges with no positive gain are never used. This is the shortest augmenting
    path method. A search stops at the first free column, so its cost depends on the size of the
    contested group and not on the size of the crowd.
    """
    row_count = len(starts) - 1
    edge_of_row = np.empty(row_count, np.int64)
    integers = np.empty((5, column_count), np.int64)
    owner, searched_by, via_row, via_edge = integers[0], integers[1], integers[2], integers[3]
    reached = integers[4]  # settled columns first, then the frontier
    floats = np.zeros((2, column_count), np.float64)
    distance, price = floats[0], floats[1]
    for column in range(column_count):
        owner[column] = searched_by[column] = -1

    for root in range(row_count):
        row, row_distance, edge_of_row[root] = root, 0.0, -1
        # Most rows simply take their best column, which nobody holds.
        best_edge, best = -1, 0.0
        for edge in range(starts[root], starts[root + 1]):
            profit = gains[edge] - price[partners[edge]]
            best_edge, best = (edge, profit) if profit > best else (best_edge, best)
        if best_edge < 0:
            continue
        if owner[partners[best_edge]] < 0:
            owner[partners[best_edge]], edge_of_row[root] = root, best_edge
            continue

        settled = reached_count = 0
        # A path ends at a free column, or with a row that goes without.
        end_distance, end_row, column = 0.0, root, -1
        while True:
            for edge in range(starts[row], starts[row + 1]):
                if not gains[edge] > 0.0:
                    continue
                column = partners[edge]
                length = row_distance + price[column] - gains[edge]
                if searched_by[column] < 2 * root:
                    searched_by[column] = 2 * root  # odd once settled
                    reached[reached_count] = column
                    reached_count += 1
                elif searched_by[column] > 2 * root or length >= distance[column]:
                    continue
                distance[column], via_row[column], via_edge[column] = length, row, edge

            nearest, nearest_distance = -1, end_distance
            for position in range(settled, reached_count):
                if distance[reached[position]] < nearest_distance:
                    nearest, nearest_distance = position, distance[reached[position]]
            if nearest < 0:
                column = partners[edge_of_row[end_row]] if end_row != root else -1
                edge_of_row[end_row] = -1
                break
            column = reached[nearest]
            if owner[column] < 0:
                end_distance = nearest_distance
                break
            reached[nearest], reached[settled] = reached[settled], column
            settled += 1
            searched_by[column] += 1
            row = owner[column]
            row_distance = nearest_distance + gains[edge_of_row[row]] - price[column]
            if row_distance < end_distance:
                end_distance, end_row = row_distance, row

        for position in range(settled):
            price[reached[position]] += end_distance - distance[reached[position]]
        while column >= 0:
            row = via_row[column]
            released = partners[edge_of_row[row]] if row != root else -1
            owner[column], edge_of_row[row] = row, via_edge[column]
            column = released
    return edge_of_row
