from ._columns import number_by_id as number_by_id
from ._copies import are_copies as are_copies
from ._scale import ScoreScale as ScoreScale
from ._scores import Marks as Marks
from ._skill_gaps import count_later as count_later
from ._skill_gaps import fit_gaps as fit_gaps
from ._stamps import read_known_stamps as read_known_stamps
from ._stamps import stamps_as_floats as stamps_as_floats
