-- One row per read that found that a definition's cases, baselines or bounds had changed.
-- Grain: definition, version
-- Storage: temporary
select definition, version, valid_from as redefined_at, job_id
from temp.definition_versions
inner join (select read_id, job_id from core.reads) using (read_id)
qualify cases <> lag(cases) over (partition by definition order by version)
