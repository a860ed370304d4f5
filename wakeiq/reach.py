"""The one definition of which rows are within a caller's reach: `Model.objects.within(caller)`."""

from typing import TYPE_CHECKING, Any, ClassVar, Self, TypeVar

from django.db import models
from django.db.models import Q

if TYPE_CHECKING:
    from wakeiq.accounts.access import Caller

M = TypeVar("M", bound="ProjectRow")


class ProjectRows(models.QuerySet[M]):
    def within(self, caller: "Caller") -> Self:
        return self.filter(self.model.reach(caller))


class ProjectRow(models.Model):
    """A row is within reach if the row that it belongs to is, and so on up to its project."""

    belongs_to: ClassVar[str] = "project"

    objects = ProjectRows.as_manager()

    class Meta:
        abstract = True

    @classmethod
    def reach(cls, caller: "Caller", path: str = "") -> Q:
        """`path` leads here from the model that is being filtered, as in "target__"."""
        return cls._parent().reach(caller, f"{path}{cls.belongs_to}__")

    @classmethod
    def path_to_project(cls) -> str:
        return f"{cls.belongs_to}__{cls._parent().path_to_project()}"

    @classmethod
    def _parent(cls) -> Any:
        return cls._meta.get_field(cls.belongs_to).related_model
