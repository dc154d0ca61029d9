-- One row per day and definition (kernel): how many public submissions it got, in any state, on any GPU and evaluator
-- version. Days without any are included. The days run from the first submission or result to the last time that
-- new data was read, so the last day may be partial.
-- Grain: day, definition
-- Storage: view
-- day: The UTC day of submission.
-- submission_count: How many submissions are on record. Results known only from a board are not counted.
-- user_count: How many users made those submissions.
-- is_complete: Whether the site's list of the definition's submissions was read in full for that day. If not, the counts may be too low.
with counts as (
    select
        coalesce(submitted_at, observed_at)::date as day,
        definition,
        count(*) as submission_count,
        count(distinct (user_id, username)) as user_count
    from core.scored_submissions
    where not is_private and definition is not null and day is not null
    group by all
),

grid as (
    select day, definition
    from (select day from core.days union select day from counts)
    cross join (select definition from core.known_definitions where is_counted union select definition from counts)
)

select
    day,
    definition,
    coalesce(submission_count, 0) as submission_count,
    coalesce(user_count, 0) as user_count,
    exists (
        select * from core.listed_days as listed
        where listed.definition = grid.definition and grid.day between first_day and last_day
    ) as is_complete
from grid
left join counts using (day, definition)
