-- One row per result, with the figures and owner from its latest read. A result can be read on a board, and in its
-- kernel's listing, which has only the newest submissions. The later read wins, and the listing wins if the two
-- were fetched together. For example, a result that was listed as disqualified on Monday, and has since been pushed out
-- of the listing, counts again if Friday's board shows it.
-- listed_at and shown_at are when the result was last read in a listing and on a board. An undated file gives null,
-- which counts as older than any time. ended_at is when the result stopped counting, if the listing wins and says so.
-- A private submission has no row, unless a later board shows its result.
-- Grain: result_id
-- Storage: temporary
with covered as (
    -- An unchanged row of a listing is not recorded again, so its last read is inferred from the boards. The listing
    -- fetched with a board had every submission since the board's listed_from. So a submission made at or after
    -- listed_from was still being listed at covered_until.
    select group_id, listed_from, max(max(valid_from)) over (partition by group_id order by listed_from) as covered_until
    from core.boards
    where listed_from is not null
    group by group_id, listed_from
),

listed as (
    select
        submission_id as result_id,
        submissions.*,
        greatest(stated_at, if(live_since is null, null, covered_until)) as listed_at,
        -- A submission that has turned incorrect or lost its figures keeps the last figures that it was ranked with.
        if(unrankable_reason is null, sol_score, last_rankable.sol_score) as ranked_score,
        if(unrankable_reason is null, latency_ms, last_rankable.latency_ms) as ranked_latency_ms,
        least(disqualified_since, withdrawn_since, if(unrankable_reason is null, null, last_rankable.valid_to)) as ended_at
    from temp.current_submissions as submissions
    asof left join covered
        on submissions.group_id = covered.group_id and coalesce(submitted_at, finished_at) >= covered.listed_from
),

shown as (
    select
        * replace (first_value(document) over same_version as document),
        min(first_read_at) over (partition by result_id) as first_shown_at,
        max(last_read_at) filter (where last_origin <> 'undated') over (partition by result_id) as shown_at
    from core.shown_results
    window same_version as (partition by result_id, user_id, latency_ms, sol_score order by first_version)
    qualify row_number() over (partition by result_id order by last_version desc, user_id) = 1
),

compared as (
    select
        result_id,
        listed.result_id is null or coalesce(shown_at > coalesce(listed_at, '-infinity'), false) as is_board_newer,
        if(listed.is_private, null, listed.submission_id) as submission_id,
        coalesce(listed.group_id, shown.group_id) as group_id,
        coalesce(listed.definition, shown.definition) as definition,
        coalesce(listed.gpu, shown.gpu) as gpu,
        coalesce(listed.stack_version, shown.stack_version) as stack_version,
        if(is_board_newer, shown.user_id, listed.entrant_id) as entrant_id,
        if(is_board_newer, shown.user_id, listed.user_id) as user_id,
        coalesce(listed.submitted_at, shown.submitted_at, date_trunc('millisecond', finished_at), first_shown_at)
            as submitted_at,
        if(is_board_newer or (ranked_score is null and ineligible_reason is null), shown.sol_score, ranked_score)
            as sol_score,
        if(is_board_newer, shown.latency_ms, ranked_latency_ms) as latency_ms,
        if(is_board_newer, shown.fast_1_count, listed.fast_1_count) as fast_1_count,
        if(is_board_newer, shown.fast_1_total, listed.fast_1_total) as fast_1_total,
        if(is_board_newer, null, listed.ended_at) as ended_at,
        case
            when is_board_newer or ineligible_reason is null then null
            when ineligible_reason = 'disqualified' and listed.ended_at = disqualified_since then 'disqualification'
            else 'withdrawal'
        end as end_cause,
        coalesce(listed.ended_at = disqualified_at, false) as is_end_stated,
        -- Cite the board's document only if the board wins and disagrees with the listing.
        if(is_board_newer and (ineligible_reason is not null or (ranked_score, ranked_latency_ms, listed.user_id)
            is distinct from (shown.sol_score, shown.latency_ms, shown.user_id)), shown.document, reads.document) as document,
        listed_at,
        shown_at,
        least(first_scored_at, first_shown_at) as first_scored_at,
        -- When the score was last read. A listing that omits the submission or shows it as unrankable does not count.
        greatest(if(is_withdrawn or unrankable_reason is not null, last_scored_at, listed_at), shown.last_read_at) as scored_at,
        shown.last_version,
        shown.result_id is not null and left_at is null as is_on_board,
        if(left_at is null or listed.result_id is null, board_submission_id, null) as board_submission_id
    from listed
    full join shown using (result_id)
    left join core.reads using (read_id)
    where is_board_newer or not listed.is_private
)

select * from compared where sol_score is not null
