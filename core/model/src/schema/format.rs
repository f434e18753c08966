use super::{OPENVOX_SOURCE, Report, Run};

/// The kind of tool whose output a report was made from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum InputFormat {
    /// Terraform, OpenTofu and Terragrunt.
    Terraform,
    /// OpenVox and Puppet.
    Puppet,
}

impl InputFormat {
    /// Whether its roots are plans, which an approval can bind and which do nothing when they fail. The others are
    /// records of runs that are over, so even a failed one has made its changes.
    pub fn has_plans(self) -> bool {
        self == Self::Terraform
    }
}

impl Run {
    pub fn format(&self) -> InputFormat {
        match self.source.as_deref() {
            Some(OPENVOX_SOURCE) => InputFormat::Puppet,
            _ => InputFormat::Terraform,
        }
    }
}

impl Report {
    pub fn format(&self) -> InputFormat {
        self.run.format()
    }
}
