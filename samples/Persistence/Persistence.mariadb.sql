-- Weft writes this file anew in each build. Edit the mapping instead.

CREATE TABLE `Customer` (
    `Id` bigint NOT NULL AUTO_INCREMENT PRIMARY KEY,
    `RowVersion` bigint NOT NULL DEFAULT 0,
    `Name` longtext NOT NULL
) ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;

CREATE TABLE `Order` (
    `Id` bigint NOT NULL AUTO_INCREMENT PRIMARY KEY,
    `RowVersion` bigint NOT NULL DEFAULT 0,
    `Product` longtext NOT NULL,
    `Price` decimal(65, 30) NOT NULL,
    `CustomerId` bigint
) ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;

ALTER TABLE `Order` ADD CONSTRAINT `FK_Order_CustomerId` FOREIGN KEY (`CustomerId`) REFERENCES `Customer` (`Id`) ON DELETE NO ACTION;

CREATE INDEX `IX_Order_CustomerId` ON `Order` (`CustomerId`);
