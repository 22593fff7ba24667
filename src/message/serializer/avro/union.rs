//! Which branches of a union are worth trying for a value, and in what order.

use super::plan::{Scalar, Type, TypeId};

/// What kind of value a branch is wanted for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Null,
    Bool,
    Integer,
    /// A number with a point or an exponent.
    Fraction,
    /// The result of `Date.parse`.
    Instant,
    Text,
    Bytes,
    List,
    Object,
}

impl Class {
    const ALL: [Self; 9] = [
        Self::Null,
        Self::Bool,
        Self::Integer,
        Self::Fraction,
        Self::Instant,
        Self::Text,
        Self::Bytes,
        Self::List,
        Self::Object,
    ];

    /// Lower ranks are tried first. `None` if no value of this class fits the type.
    pub fn rank(self, target: &Type) -> Option<u8> {
        let scalar = match (self, target) {
            (_, Type::Scalar(scalar)) => scalar,
            (Self::List, Type::Array(_)) | (Self::Object, Type::Record(_)) => return Some(0),
            (Self::Object, Type::Map(_)) => return Some(1),
            _ => return None,
        };
        let is_number = matches!(self, Self::Integer | Self::Fraction | Self::Instant);
        let may_be_number = is_number || self == Self::Text;
        Some(match (self, scalar) {
            (Self::Null, Scalar::Null)
            | (Self::Bool, Scalar::Boolean)
            | (Self::Instant, Scalar::Temporal(_))
            | (Self::Text, Scalar::Enum(_) | Scalar::UuidText)
            | (Self::Bytes, Scalar::Bytes | Scalar::MisplacedDecimal(_) | Scalar::Fixed(_)) => 0,
            (Self::Text, Scalar::String) | (Self::Bytes, Scalar::UuidFixed | Scalar::Duration) => 1,
            (Self::Text, Scalar::UuidFixed | Scalar::Duration) => 2,
            // `1.0` says that it is no integer.
            (Self::Fraction, Scalar::Int | Scalar::Long) => 8,
            (_, Scalar::Int | Scalar::Long) if may_be_number => 3,
            (_, Scalar::Decimal { .. } | Scalar::BigDecimal) if may_be_number => 4,
            (_, Scalar::Double) if may_be_number => 5,
            (_, Scalar::Float) if may_be_number => 6,
            (_, Scalar::Temporal(_)) if may_be_number => 7,
            (Self::Bool | Self::Bytes, Scalar::String) => 9,
            (_, Scalar::String) if is_number => 9,
            (Self::Bool, Scalar::Enum(_)) | (Self::Integer | Self::Text, Scalar::Boolean) => 10,
            (Self::Text, Scalar::Bytes | Scalar::Fixed(_)) => 11,
            // It refuses them, but says why.
            (_, Scalar::MisplacedDecimal(_)) if may_be_number => 12,
            _ => return None,
        })
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Branch {
    pub index: usize,
    pub type_id: TypeId,
}

#[derive(Debug)]
pub struct Union {
    pub branches: Vec<TypeId>,
    candidates: [Vec<Branch>; Class::ALL.len()],
    /// There is a null branch and no string branch.
    pub empty_cell_is_null: bool,
    /// A branch for numbers stands before the string branch.
    pub cell_may_be_number: bool,
    /// The index of the string branch, if no other takes text.
    pub sole_string: Option<usize>,
}

impl Union {
    pub fn new(branches: Vec<TypeId>, types: &[Type]) -> Self {
        let all = (0..).zip(&branches);
        let all = all.map(|(index, &type_id)| Branch { index, type_id });
        let first = |wanted: fn(&Scalar) -> bool| {
            let is_wanted = |&id: &TypeId| matches!(&types[id], Type::Scalar(it) if wanted(it));
            branches.iter().position(is_wanted)
        };
        let null = first(|scalar| matches!(scalar, Scalar::Null));
        let string = first(|scalar| matches!(scalar, Scalar::String));
        let number = first(|scalar| {
            use Scalar::{BigDecimal, Decimal, Double, Float, Int, Long};
            matches!(
                scalar,
                Int | Long | Float | Double | Decimal { .. } | BigDecimal
            )
        });
        let not_null = all.clone().filter(|branch| Some(branch.index) != null);
        let not_null: Vec<Branch> = not_null.collect();
        let candidates = Class::ALL.map(|class| {
            // A lone branch is tried for any value, since it explains its refusal best.
            if class != Class::Null && not_null.len() == 1 {
                return not_null.clone();
            }
            let rank = |branch: &Branch| class.rank(&types[branch.type_id]);
            let mut ranked: Vec<Branch> = all.clone().filter(|it| rank(it).is_some()).collect();
            ranked.sort_by_key(rank);
            ranked
        });
        Self {
            sole_string: string.filter(|_| candidates[Class::Text as usize].len() == 1),
            candidates,
            empty_cell_is_null: null.is_some() && string.is_none(),
            cell_may_be_number: number
                .zip(string)
                .is_some_and(|(number, text)| number < text),
            branches,
        }
    }

    #[inline]
    pub fn candidates(&self, class: Class) -> &[Branch] {
        &self.candidates[class as usize]
    }
}
