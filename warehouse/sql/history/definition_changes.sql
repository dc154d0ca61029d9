-- One row per read that found a change in a kernel's test cases, or in the latencies against which they are scored.
-- Grain: definition, version
-- Storage: temporary
select definition, version, valid_from as redefined_at, job_id
from temp.definition_versions
inner join (select read_id, job_id from core.reads) using (read_id)
qualify cases <> lag(cases) over (partition by definition order by version)
