-- Weft writes this file anew in each build. Edit the mapping instead.

CREATE TABLE `customers` (
    `Id` bigint NOT NULL AUTO_INCREMENT PRIMARY KEY,
    `RowVersion` bigint NOT NULL DEFAULT 0,
    `Name` varchar(80) NOT NULL
) ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;

CREATE TABLE `orders` (
    `Id` bigint NOT NULL AUTO_INCREMENT PRIMARY KEY,
    `RowVersion` bigint NOT NULL DEFAULT 0,
    `CustomerId` bigint NOT NULL,
    `Placed` date NOT NULL,
    `Status` longtext NOT NULL,
    `Remark` varchar(200)
) ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;

CREATE TABLE `order_lines` (
    `OrderId` bigint NOT NULL,
    `Number` int NOT NULL,
    `RowVersion` bigint NOT NULL DEFAULT 0,
    `ProductId` varchar(20) NOT NULL,
    `Count` int NOT NULL,
    `Price` decimal(10, 2) NOT NULL,
    PRIMARY KEY (`OrderId`, `Number`)
) ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;

CREATE TABLE `products` (
    `sku` varchar(20) NOT NULL PRIMARY KEY,
    `RowVersion` bigint NOT NULL DEFAULT 0,
    `price` decimal(10, 2) NOT NULL,
    `stock` int NOT NULL
) ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;

ALTER TABLE `orders` ADD CONSTRAINT `FK_orders_CustomerId` FOREIGN KEY (`CustomerId`) REFERENCES `customers` (`Id`) ON DELETE NO ACTION;

CREATE INDEX `IX_orders_CustomerId` ON `orders` (`CustomerId`);

ALTER TABLE `order_lines` ADD CONSTRAINT `FK_order_lines_OrderId` FOREIGN KEY (`OrderId`) REFERENCES `orders` (`Id`) ON DELETE NO ACTION;

ALTER TABLE `order_lines` ADD CONSTRAINT `FK_order_lines_ProductId` FOREIGN KEY (`ProductId`) REFERENCES `products` (`sku`) ON DELETE NO ACTION;

CREATE INDEX `IX_order_lines_ProductId` ON `order_lines` (`ProductId`);
