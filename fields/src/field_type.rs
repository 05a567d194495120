/// What a field holds, which decides how its values are cleaned.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum FieldType {
    Exact,
    Text,
    Code,
    Surname,
    GivenName,
    FullName,
    Organization,
    Address,
    Phone,
    Email,
    Postcode,
    Date,
    Number,
}

impl FieldType {
    pub const ALL: [FieldType; 13] = [
        Self::Exact,
        Self::Text,
        Self::Code,
        Self::Surname,
        Self::GivenName,
        Self::FullName,
        Self::Organization,
        Self::Address,
        Self::Phone,
        Self::Email,
        Self::Postcode,
        Self::Date,
        Self::Number,
    ];

    /// The name in a rule file.
    pub fn name(self) -> &'static str {
        match self {
            Self::Exact => "exact",
            Self::Text => "text",
            Self::Code => "code",
            Self::Surname => "surname",
            Self::GivenName => "given_name",
            Self::FullName => "full_name",
            Self::Organization => "organization",
            Self::Address => "address",
            Self::Phone => "phone",
            Self::Email => "email",
            Self::Postcode => "postcode",
            Self::Date => "date",
            Self::Number => "number",
        }
    }

    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|kind| kind.name() == name)
    }
}
