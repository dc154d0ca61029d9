-- Which of one user's results is their entry, as a sort key, the greater the better. Among equal scores it is the result
-- that the latest board shows.
create or replace macro entry_order(sol_score, is_on_board, has_board_time, sort_key) as
{'sol_score': sol_score, 'is_on_board': is_on_board, 'has_board_time': has_board_time, 'sort_key': sort_key}
