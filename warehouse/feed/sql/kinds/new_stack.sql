-- A stack (a version of NVIDIA's evaluation software) that has its first results, and is newer than all stacks so far.
select distinct stack_version
from rank_news
where not is_on_hold and stack_order(stack_version) > (
    select max(stack_order(stack_version)) from announced_ranks where rank is not null
)
    and stack_version not in (select stack_version from facts.feed_events where kind = 'new_stack')
order by stack_version
