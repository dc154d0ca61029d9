-- Whether a board tells where a user stands. It does if it has the user's row, or if none of its quarantined rows can
-- be that user's. unread_users lists whose those were, with a null for each that names no user.
create or replace macro board_covers_user(unread_users, user_id, has_row) as
has_row or (list_count(unread_users) = len(unread_users) and not coalesce(list_contains(unread_users, user_id), false))
